//! Tables against speed are indexed by the leading bits of v² as an `f32`, so a lookup needs no logarithm or square root.

/// 128 bins for each octave.
const DROPPED_BITS: u32 = 16;
/// They reach from 10 µeV to 170 keV.
pub const BINS: usize = 34 * 128;
const LOWEST_ENERGY: f64 = 1e-5 * crate::constants::CHARGE;

/// The bins of a species' v².
#[derive(Clone, Copy)]
pub struct Bins(u32);

impl Bins {
    pub fn new(mass: f64) -> Self {
        Self(((2.0 * LOWEST_ENERGY / mass) as f32).to_bits() >> DROPPED_BITS)
    }

    /// The bin, and the fraction of it.
    #[inline(always)]
    pub fn of(self, square: f64) -> (usize, f32) {
        let bits = (square as f32).to_bits();
        let bin = (bits >> DROPPED_BITS).saturating_sub(self.0) as usize;
        (bin.min(BINS - 1), f32::from(bits as u16) / 65536.0)
    }

    pub fn start(self, bin: usize) -> f64 {
        f32::from_bits((self.0 + bin as u32) << DROPPED_BITS).into()
    }
}
