//! The random stream of `Rng`, on the CPU.

/// The first `count` values that `Rng::new(seed).uniform` gives as `f32`.
pub(crate) fn uniform(seed: u64, count: usize) -> Vec<f32> {
    let words =
        (0..).flat_map(|counter| block([counter, 0, 0, 0], [seed as u32, (seed >> 32) as u32]));
    words.take(count).map(|word| (word >> 8) as f32 / (1 << 24) as f32).collect()
}

fn block(mut state: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let first = u64::from(state[0]) * 0xD251_1F53;
        let second = u64::from(state[2]) * 0xCD9E_8D57;
        let high = |product: u64| (product >> 32) as u32;
        state = [
            high(second) ^ state[1] ^ key[0],
            second as u32,
            high(first) ^ state[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    state
}

#[cfg(test)]
mod tests {
    /// Known answers published with the algorithm, in Random123.
    #[test]
    fn blocks_are_philox4x32_10() {
        assert_eq!(
            super::block([0; 4], [0; 2]),
            [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]
        );
        assert_eq!(
            super::block([!0; 4], [!0; 2]),
            [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]
        );
    }
}
