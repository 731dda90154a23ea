//! The elements of a `.npy` file. They pass in parts, so a large file needs no room twice over.

use std::io::Read;

use super::header::{Header, read_failure};
use crate::{DType, Result};

/// A multiple of every element's size.
const PART: usize = 1 << 20;

/// Calls `visit` with the offset of each part of `size` bytes, and with room for that part.
pub(super) fn in_parts(
    size: usize,
    mut visit: impl FnMut(usize, &mut [u8]) -> Result<()>,
) -> Result<()> {
    let mut room = vec![0; size.min(PART)];
    (0..size)
        .step_by(PART)
        .try_for_each(|offset| visit(offset, &mut room[..PART.min(size - offset)]))
}

/// Hands `store` each part of the elements as a GPU holds them, with its offset.
pub(super) fn read(
    reader: &mut impl Read,
    header: &Header,
    mut store: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    in_parts(header.data_size(), |offset, part| {
        reader.read_exact(part).map_err(|error| read_failure(&error))?;
        if header.dtype == DType::Bool {
            for byte in &mut *part {
                *byte = u8::from(*byte != 0);
            }
        } else if header.is_big_endian {
            part.chunks_exact_mut(header.dtype.real().size()).for_each(<[u8]>::reverse);
        }
        store(offset, part)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::Shape;

    fn stored(dtype: DType, is_big_endian: bool, count: usize, mut file: &[u8]) -> Result<Vec<u8>> {
        let header =
            Header { dtype, is_big_endian, is_column_major: false, shape: Shape::new(&[count])? };
        let mut bytes = Vec::new();
        read(&mut file, &header, |offset, part| {
            assert_eq!(offset, bytes.len());
            bytes.extend(part);
            Ok(())
        })?;
        Ok(bytes)
    }

    #[test]
    fn each_part_of_a_big_endian_number_is_turned_by_itself() {
        let file = [1.5_f32.to_be_bytes(), (-2.0_f32).to_be_bytes()].concat();
        let expected = [1.5_f32.to_le_bytes(), (-2.0_f32).to_le_bytes()].concat();
        assert_eq!(stored(DType::Complex64, true, 1, &file).unwrap(), expected);
    }

    #[test]
    fn any_byte_but_zero_is_true() {
        assert_eq!(stored(DType::Bool, false, 3, &[0, 2, 255]).unwrap(), [0, 1, 1]);
    }

    #[test]
    fn a_large_file_arrives_whole_or_is_an_error() {
        let file: Vec<u8> = (0..2 * PART + 6).map(|n| (n % 251) as u8).collect();
        assert_eq!(stored(DType::U16, false, PART + 3, &file).unwrap(), file);
        assert_eq!(
            stored(DType::U16, false, PART + 4, &file).unwrap_err().to_string(),
            "it is cut short"
        );
    }
}
