//! Counter-based random numbers: a value depends on what it is for, not on who draws it or when.

/// Philox4x32-10 (Salmon, Moraes, Dror & Shaw, SC11).
fn philox(mut key: [u32; 2], mut counter: [u32; 4]) -> [u32; 4] {
    for _ in 0..10 {
        let a = 0xD251_1F53 * u64::from(counter[0]);
        let b = 0xCD9E_8D57 * u64::from(counter[2]);
        counter = [(b >> 32) as u32 ^ counter[1] ^ key[0], b as u32, (a >> 32) as u32 ^ counter[3] ^ key[1], a as u32];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    counter
}

/// Four independent numbers, uniform in (0, 1), for this seed and identity.
pub fn uniform(seed: u64, identity: [u32; 4]) -> [f64; 4] {
    philox([seed as u32, (seed >> 32) as u32], identity).map(|bits| (f64::from(bits) + 0.5) / 4_294_967_296.0)
}

/// The digits of `index` in this base, mirrored about the point: one coordinate of Halton's sequence.
pub fn radical_inverse<const BASE: u64>(mut index: u64) -> f64 {
    let (mut mirrored, mut scale) = (0, 1);
    while index > 0 {
        (mirrored, scale, index) = (mirrored * BASE + index % BASE, scale * BASE, index / BASE);
    }
    mirrored as f64 / scale as f64
}

#[cfg(test)]
mod tests {
    #[test]
    fn philox_gives_the_published_zero_key_vector() {
        assert_eq!(super::philox([0; 2], [0; 4]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    }
}
