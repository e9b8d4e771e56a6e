//! A density or a temperature P against r, as a formula about a reference surface.

use numerics::number::Number;

/// How the gradient κ varies with x, the distance outward from the reference surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Envelope {
    /// It does not: P = P₀ exp(−κx).
    Uniform,
    /// P = P₀ exp(−κw tanh(x/w)), with this w.
    Tanh(f64),
    /// P = P₀, and yet the drive is κ exp(−(x/w)⁶).
    FlatBackground(f64),
}

impl Envelope {
    /// −ln(P/P₀) and the −d ln P/dr that drives fluctuations, each over κ.
    #[inline(always)]
    pub fn at<N: Number>(self, x: N) -> [N; 2] {
        let one = x.constant(1.0);
        match self {
            Self::Uniform => [x, one],
            Self::Tanh(width) => {
                let tanh = (x * width.recip()).tanh();
                [tanh * width, one - tanh * tanh]
            }
            Self::FlatBackground(width) => {
                let square = x * x * width.powi(-2);
                [x.constant(0.0), (-square * square * square).exp()]
            }
        }
    }
}
