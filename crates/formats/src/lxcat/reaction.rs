//! The two sides of a reaction such as `e + N2(X) <-> e + N2(v=1)`.

use std::ops::Range;

const ARROW_SIGNS: [char; 9] = ['→', '⟶', '⇒', '⟹', '↔', '⟷', '⇔', '⇌', '⇄'];
const SHAFTS: [char; 5] = ['-', '=', '–', '—', '−'];

/// Where the first arrow is, however it is drawn. Names may hold others, in brackets.
fn arrow(reaction: &str) -> Option<Range<usize>> {
    let mut depth = 0;
    let is_head = |&(at, c): &(usize, char)| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        let alone = || reaction[..at].ends_with(' ') && reaction[at + 1..].starts_with(' ');
        depth <= 0 && (c == '>' || ARROW_SIGNS.contains(&c) || c == '=' && alone())
    };
    let (at, head) = reaction.char_indices().find(is_head)?;
    let mut start = at;
    if head == '>' {
        let spaced = reaction[..at].strip_suffix(" - ").map_or(&reaction[..at], |rest| &reaction[..rest.len() + 1]);
        let before = spaced.trim_end_matches(SHAFTS).trim_end_matches('<');
        // In `O^-->O` the first dash is a charge.
        start = before.len() + usize::from(before.ends_with('^') && reaction[before.len()..].starts_with('-'));
    }
    Some(start..reaction.len() - reaction[at + head.len_utf8()..].trim_start_matches('>').len())
}

/// A side of a reaction without the electrons at its start or its end.
pub(super) fn without_electrons(side: &str) -> &str {
    const ELECTRONS: [&str; 7] = ["e", "E", "e-", "e^-", "E-", "2e", "2E"];
    let mut side = side.trim();
    while let Some((_, rest)) = side.split_once('+').filter(|(first, _)| ELECTRONS.contains(&first.trim())) {
        side = rest.trim();
    }
    side.rsplit_once('+').filter(|(_, last)| ELECTRONS.contains(&last.trim())).map_or(side, |(rest, _)| rest.trim())
}

/// The target and the products. With no arrow there are no products.
pub(super) fn sides(reaction: &str) -> (&str, &str) {
    let (left, right) = arrow(reaction).map_or((reaction, ""), |at| (&reaction[..at.start], &reaction[at.end..]));
    (without_electrons(left), right.trim())
}

/// Whether what follows a formula, such as `(X,v=0)`, says no more than that the molecule is in its ground state.
pub fn is_ground_state(state: &str) -> bool {
    let state = state.to_lowercase().replace(' ', "");
    let is_ground = |label: &str| {
        let level = label.strip_prefix('v').map(|level| level.trim_start_matches('='));
        label.starts_with('x')
            || ["gnd", "ground", "gs"].contains(&label)
            || level.is_some_and(|level| !level.is_empty() && level.bytes().all(|byte| byte == b'0'))
    };
    state
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .is_some_and(|labels| labels.split(',').all(is_ground))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_arrow_parts_a_reaction() {
        for arrow in [
            "->", " -> ", " --> ", " <-> ", "<-->", " => ", " ==> ", " <=> ", " → ", "⇌", " = ", " > ", " - > ",
            " –> ", " ->> ",
        ] {
            assert_eq!(sides(&format!("Xy{arrow}Xy(0->1)")), ("Xy", "Xy(0->1)"), "{arrow}");
        }
        assert_eq!(sides("e + O^-->O"), ("O^-", "O"));
        assert_eq!(sides("Xy(v=1) + e -> Xy"), ("Xy(v=1)", "Xy"));
        assert_eq!(sides("BeH+"), ("BeH+", ""));
    }

    #[test]
    fn only_the_lowest_level_is_the_ground_state() {
        assert!(["(X)", " (v=0)", "(X,v=000)", "(v0)", "(X1Sg+)"].into_iter().all(is_ground_state));
        assert!(!["(v=1)", "(X,v=10)", "(X,v=0,J=0)", "(a1)", "*", "^+", "(v)"].into_iter().any(is_ground_state));
    }
}
