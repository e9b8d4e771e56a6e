//! What an equilibrium file says twice, and how far the two may differ on a surface that is used.

/// One comparison of a file with itself.
#[derive(Clone, Debug)]
pub struct Check {
    pub name: &'static str,
    pub discrepancy: f64,
    /// The discrepancy above which there is a warning, and that above which the surface is refused.
    pub limits: [f64; 2],
    /// What was found, in words.
    pub finding: String,
}

impl Check {
    /// A discrepancy that is not a number is past every limit.
    fn exceeds(&self, limit: f64) -> bool {
        self.discrepancy > limit || self.discrepancy.is_nan()
    }

    pub fn warns(&self) -> bool {
        self.exceeds(self.limits[0])
    }

    pub fn refuses(&self) -> bool {
        self.exceeds(self.limits[1])
    }
}

/// The warnings about a surface, or why the file cannot support it.
pub fn judge(checks: &[Check], flux: f64) -> Result<Vec<String>, String> {
    let findings =
        |failed: fn(&Check) -> bool| checks.iter().filter(move |check| failed(check)).map(|check| &*check.finding);
    let faults: Vec<&str> = findings(Check::refuses).collect();
    if !faults.is_empty() {
        return Err(format!("the equilibrium cannot support the surface at flux {flux:.4}: {}", faults.join("; ")));
    }
    Ok(findings(Check::warns)
        .map(|finding| format!("the equilibrium is in doubt at flux {flux:.4}: {finding}"))
        .collect())
}

/// What to do about a surface that is refused.
pub const REMEDY: &str =
    "choose a surface that `gyrant inspect` lists as sound, or compute the equilibrium again, more accurately";
