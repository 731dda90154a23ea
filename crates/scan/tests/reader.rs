//! What is written is read back, and no input makes the reader panic.
#![allow(clippy::unwrap_used)]

mod fixtures;

use fixtures::{archive, cubin, cubin_with_section, fatbin, library, ptx, wheel};
use gpusetup_scan::{Contents, MAX_NESTING, scan_bytes};
use proptest::prelude::*;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

fn scan(bytes: &[u8]) -> Vec<(String, Result<Contents, String>)> {
    let mut files = Vec::new();
    scan_bytes("f".as_ref(), bytes, &mut |found| {
        files.push((
            found.path.display().to_string(),
            found.contents.map_err(|error| error.to_string()),
        ));
    });
    files
}

fn contents(bytes: &[u8]) -> Result<Contents, String> {
    scan(bytes).pop().unwrap().1
}

/// Each container with kernels, as `Cubin 72 11.8, Ptx 70 7.0`.
fn described(bytes: &[u8]) -> Vec<String> {
    let mut lines = Vec::new();
    for (container, count) in
        contents(bytes).unwrap().containers.iter().filter(|(c, _)| c.has_kernels)
    {
        let codes = container.codes.iter().map(|code| {
            let (major, minor) = code.version.unwrap_or_default();
            format!("{:?} {} {major}.{minor}", code.kind, code.arch)
        });
        lines.extend(vec![codes.collect::<Vec<_>>().join(", "); *count]);
    }
    lines.sort();
    lines
}

/// Packs every payload of a container: 1 with LZ4, 2 with zstd.
fn packed(fatbin: &[u8], method: u8) -> Vec<u8> {
    let (mut rest, mut body) = (&fatbin[16..], Vec::new());
    while method > 0 && !rest.is_empty() {
        let size = u64::from_le_bytes(rest[8..16].try_into().unwrap());
        let (header, code) = rest[..rest[4] as usize + size as usize].split_at(rest[4].into());
        rest = &rest[header.len() + code.len()..];
        let (mut payload, flag) = match method {
            1 => (lz4_flex::compress(code), 0x20),
            _ => (compress_to_vec(code, CompressionLevel::Fastest), 0x80),
        };
        let mut header = header.to_vec();
        header[16..20].copy_from_slice(&(payload.len() as u32).to_le_bytes());
        payload.resize(payload.len().next_multiple_of(8), 0);
        header[8..16].copy_from_slice(&(payload.len() as u64).to_le_bytes());
        header[41] |= flag;
        header[56..64].copy_from_slice(&size.to_le_bytes());
        body.extend([header, payload].concat());
    }
    body.extend(rest);
    [&fatbin[..8], &(body.len() as u64).to_le_bytes(), &body].concat()
}

/// A container, and how `described` gives it.
fn any_container() -> impl Strategy<Value = (Vec<u8>, String)> {
    let cubins = prop::collection::vec(
        (30..100_u32, prop::sample::select(&["10.2", "11.8", "12.6", "13.0"][..])),
        1..4,
    );
    let texts = prop::collection::vec(prop::sample::select(&["50", "90a", "100f"][..]), 0..2);
    // Past 32 KiB a payload is not unpacked whole.
    let sizes = prop::sample::select(&[0, 40_000][..]);
    (cubins, texts, sizes, 0..3_u8).prop_map(|(cubins, texts, size, method)| {
        let images: Vec<_> =
            cubins.iter().map(|&(sm, cuda)| [cubin(sm, cuda), vec![7; size]].concat()).collect();
        let bytes =
            fatbin(&images, &texts.iter().map(|target| ptx(target, "8.5")).collect::<Vec<_>>());
        let cubins = cubins.iter().map(|(sm, cuda)| format!("Cubin {sm} {cuda}"));
        let names: Vec<_> =
            cubins.chain(texts.iter().map(|target| format!("Ptx {target} 8.5"))).collect();
        (packed(&bytes, method), names.join(", "))
    })
}

/// A file of some kind that holds containers, and how `described` gives them.
fn any_file() -> impl Strategy<Value = (Vec<u8>, Vec<String>)> {
    (prop::collection::vec(any_container(), 1..4), 0..6, 0..2000_usize).prop_map(
        |(containers, form, gap)| {
            let (images, mut names): (Vec<_>, Vec<_>) = containers.into_iter().unzip();
            names.sort();
            let in_section =
                |name, fill| library(&[(name, &images.join(&vec![fill; gap][..]))], &["libc.so.6"]);
            let file = match form {
                0 => images.concat(),
                1 => in_section(".nv_fatbin", 0),
                2 => in_section("__nv_relfatbin", 0),
                3 => in_section(".data", 0x50),
                4 => archive(&[b"odd", &in_section(".nv_fatbin", 0)]),
                _ => wheel(&[("a.py", b"pass"), ("lib", &in_section(".data", 1))]),
            };
            (file, names)
        },
    )
}

proptest! {
    #[test]
    fn what_is_written_is_read_back((file, names) in any_file()) {
        prop_assert_eq!(described(&file), names);
    }

    #[test]
    fn a_file_cut_short_never_passes_for_the_whole((file, _) in any_file(), cut in any::<prop::sample::Index>()) {
        // The last byte of an archive may be padding.
        let found = scan(&file[..cut.index(file.len() - 1)]);
        prop_assert!(found.iter().all(|(_, part)| *part != contents(&file)));
    }

    #[test]
    fn damage_gives_at_most_one_answer_a_file_and_no_panic(
        (mut file, _) in any_file(),
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>(), any::<bool>()), 1..12),
    ) {
        for (place, byte, in_headers) in changes {
            let index = place.index(if in_headers { file.len().min(300) } else { file.len() });
            file[index] = byte;
        }
        prop_assert!(scan(&file).len() <= 2);
    }
}

#[test]
fn bare_cubins_of_both_abis_and_bare_ptx_are_read() {
    assert_eq!(described(&cubin(72, "10.2")), ["Cubin 72 10.2"]);
    assert_eq!(described(&cubin(110, "13.2")), ["Cubin 110 13.2"]);
    assert_eq!(
        described(format!("\u{feff}{}", ptx("87", "7.4").replace('\n', "\r\n")).as_bytes()),
        ["Ptx 87 7.4"]
    );
    assert!(scan(format!("source = '''{}'''", ptx("87", "7.4")).as_bytes()).is_empty());
}

#[test]
fn text_and_cubins_embedded_by_a_rust_crate_are_found() {
    let strings = [ptx("87", "8.5"), "unrelated".to_owned(), ptx("80", "8.5")].concat();
    let data = [strings.as_bytes(), &cubin(53, "10.2"), &cubin(72, "10.2")].concat();
    assert_eq!(
        described(&library(&[(".rodata", &data)], &[])),
        ["Cubin 53 10.2, Cubin 72 10.2", "Ptx 80 8.5", "Ptx 87 8.5"]
    );
}

#[test]
fn stubs_templates_and_a_lone_signature_are_not_code() {
    let stub = fatbin(
        &[cubin_with_section(52, "12.6", ".nv.info")],
        &[".version 8.5\n.target sm_52\n".to_owned()],
    );
    let data = [b".version 8.5\n.target sm_52\n\0.entry\0", &stub[..8], &[1; 100]].concat();
    assert!(described(&library(&[(".nv_fatbin", &stub), (".rodata", &data)], &[])).is_empty());
}

#[test]
fn a_library_says_what_it_needs() {
    let file = library(&[], &["libcudart.so.10.2", "GLIBC_2.4", "GLIBC_2.34", "GLIBC_PRIVATE"]);
    let linkage = contents(&file).unwrap().linkage.unwrap();
    assert_eq!((linkage.cpu.as_str(), linkage.glibc), ("aarch64", Some((2, 34))));
    assert_eq!(linkage.needed, ["libcudart.so.10.2"]);
}

#[test]
fn a_large_member_is_read_back_to_front_and_its_checksum_counts() {
    let code = fatbin(&[cubin(72, "11.4")], &[]);
    let mut file = wheel(&[(
        "big.so",
        &library(&[(".nv_fatbin", &code), (".data", &vec![0; 10 << 20])], &[]),
    )]);
    assert_eq!(described(&file), ["Cubin 72 11.4"]);
    let directory = file.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    file[directory + 16] ^= 1;
    assert_eq!(contents(&file).unwrap_err(), "it does not unpack: wrong checksum");
}

#[test]
fn damage_in_a_fatbin_section_is_an_error_not_an_absence() {
    let mut code = fatbin(&[cubin(72, "11.4")], &[]);
    code[1] = 0;
    assert!(
        contents(&library(&[(".nv_fatbin", &code)], &[]))
            .unwrap_err()
            .contains("damaged, at byte 176")
    );
    assert!(
        contents(ptx("72", "7.4").trim_end_matches("}\n").as_bytes())
            .unwrap_err()
            .contains("cut short")
    );
}

#[test]
fn nesting_and_unpacked_size_have_limits() {
    let nested = |depth| (0..depth).fold(cubin(72, "11.4"), |inner, _| wheel(&[("in", &inner)]));
    assert_eq!(scan(&nested(MAX_NESTING))[0].0, "f/in/in/in/in");
    assert!(
        contents(&nested(MAX_NESTING + 1)).unwrap_err().contains("past the limit of 4 archives")
    );

    let names: Vec<_> = (0..9).map(|number| number.to_string()).collect();
    let mut bomb =
        wheel(&names.iter().map(|name| (name.as_str(), &b"\x7fELF"[..])).collect::<Vec<_>>());
    for entry in memchr::memmem::find_iter(&bomb.clone(), b"PK\x01\x02") {
        bomb[entry + 24..][..4].copy_from_slice(&(u32::MAX - 1).to_le_bytes());
    }
    assert_eq!(contents(&bomb).unwrap_err(), "it unpacks to more than the limit of 32 GiB");
}
