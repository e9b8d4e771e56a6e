//! The cases that are built into the program.

pub struct Example {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! examples {
    ($($name:literal),*) => {
        &[$(Example { name: $name, text: include_str!(concat!("../cases/", $name, ".toml")) }),*]
    };
}

pub const EXAMPLES: &[Example] = examples!(
    "cyclone",
    "cyclone-turbulence",
    "miller",
    "slab",
    "zonal-flow",
    "kinetic-electrons",
    "ballooning-mode",
    "trapped-electrons",
    "electron-scale",
    "alfven-wave",
    "two-scale",
    "bootstrap-current",
    "ambipolar-field",
    "global-cyclone",
    "global-zonal-flow",
    "global-neoclassical",
    "global-trapped-electrons",
    "global-turbulence",
    "stellarator",
    "stellarator-turbulence",
    "cylinder-alfven-wave",
    "toroidal-alfven-mode",
    "global-ballooning-mode",
    "screw-pinch",
    "neoclassical",
    "flux-driven",
    "gtc-cyclone",
    "gtc-a",
    "gtc-b",
    "gtc-c",
    "gtc-d",
    "dc-glow",
    "capacitive-helium",
    "capacitive-argon",
    "self-bias",
    "swarm",
    "avalanche",
    "two-stream"
);

impl Example {
    pub fn named(name: &str) -> Option<&'static Self> {
        EXAMPLES.iter().find(|example| example.name.eq_ignore_ascii_case(name))
    }

    /// The comment on its first line.
    pub fn description(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}
