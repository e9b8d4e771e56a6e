//! The values of the command line's options, as people type them.

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;
use std::time::Duration;
use study::compare::Method;

pub fn path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().map(|path| catalogue::from_home(&path))
}

pub fn method() -> impl TypedValueParser<Value = Method> {
    let named = |name: String| Method::all().into_iter().find(|method| method.name.eq_ignore_ascii_case(&name));
    PossibleValuesParser::new(Method::all().iter().map(|method| method.name))
        .try_map(move |name| named(name).ok_or("no such method"))
}

pub fn count<const MOST: usize>(text: &str) -> Result<usize, String> {
    let count = case::typed::number(text).as_ref().and_then(case::typed::whole).and_then(|count| count.try_into().ok());
    count.filter(|count| (1..=MOST).contains(count)).ok_or_else(|| format!("give a whole number from 1 to {MOST}"))
}

pub fn architecture(text: &str) -> Result<u32, String> {
    text.trim_start_matches("sm_").parse().map_err(|_| "write an architecture like sm_90".into())
}

pub fn angles(text: &str) -> Result<[f64; 2], String> {
    let angle = |text: &str| text.trim().parse().ok().filter(|angle: &f64| angle.abs() < 1e6);
    text.split_once(',')
        .and_then(|(theta, phi)| Some([angle(theta)?, angle(phi)?]))
        .ok_or("write two angles, like 1,0.3".into())
}

/// Seconds; a time with units; or any form of `sbatch --time` but its bare minutes.
pub fn wall_time(text: &str) -> Result<Duration, String> {
    let text = text.trim().to_lowercase();
    let numbers = |text: &str| -> Option<Vec<f64>> {
        text.split(':').map(|part| part.trim().parse().ok().filter(|part: &f64| part.is_sign_positive())).collect()
    };
    let (days, clock) = match text.split_once('-').and_then(|(days, clock)| Some((days.parse::<u32>().ok()?, clock))) {
        Some((days, clock)) => (Some(86400.0 * f64::from(days)), clock),
        None => (None, &*text),
    };
    let seconds = match (days, numbers(clock).as_deref()) {
        _ if ["unlimited", "infinite"].contains(&&*text) => return Ok(Duration::MAX),
        (None, Some(&[seconds])) => Some(seconds),
        (None, Some(&[minutes, seconds])) => Some(60.0 * minutes + seconds),
        (_, Some(parts)) if parts.len() <= 3 => {
            Some(parts.iter().zip([3600.0, 60.0, 1.0]).fold(days.unwrap_or(0.0), |sum, (part, unit)| sum + part * unit))
        }
        _ => humantime::parse_duration(&text).ok().map(|time| time.as_secs_f64()),
    };
    let usage = "write a time as seconds, like 90m or 2h, or as Slurm's MM:SS, HH:MM:SS or D-HH:MM:SS";
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or_else(|| usage.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_mean_what_they_do_to_slurm() {
        for (text, seconds) in [
            ("600", 600),
            ("1e3", 1000),
            ("30:15", 1815),
            ("01:30:00", 5400),
            ("2-12", 216_000),
            ("1-0:30", 88_200),
            ("1-02:03:04", 93_784),
            ("90M", 5400),
            ("1.5h", 5400),
            ("11h30m", 41_400),
        ] {
            assert_eq!(wall_time(text), Ok(Duration::from_secs(seconds)), "{text}");
        }
        assert_eq!(wall_time("UNLIMITED"), Ok(Duration::MAX));
        for text in ["", "-5", "1-", "1:2:3:4", "1:-2", "nan", "soon"] {
            assert!(wall_time(text).is_err(), "{text}");
        }
    }
}
