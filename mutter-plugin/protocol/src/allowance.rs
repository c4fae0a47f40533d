//! A time limit on an app or the shell. `GNOME_AGENT_BRIDGE_SLOWNESS` multiplies every such limit, for slow
//! machines.

use std::env;
use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::Duration;

use crate::{Error, Result};

const VARIABLE: &str = "GNOME_AGENT_BRIDGE_SLOWNESS";
/// The allowed factors. The largest stretches the default deadline to the longest one that a call may have.
const FACTORS: RangeInclusive<u32> = 1..=12;

#[derive(Clone, Copy)]
pub struct Allowance(Duration);

impl Allowance {
    pub const fn from_millis(ms: u64) -> Self {
        Self(Duration::from_millis(ms))
    }

    pub const fn from_secs(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    pub fn get(self) -> Duration {
        // Treat a bad value as 1, because the plugin has nobody to report it to. The server refuses it at
        // startup.
        static FACTOR: LazyLock<u32> = LazyLock::new(|| Allowance::factor().unwrap_or(1));
        self.0 * *FACTOR
    }

    pub fn factor() -> Result<u32> {
        parse(&env::var_os(VARIABLE).unwrap_or_default().to_string_lossy())
    }
}

fn parse(value: &str) -> Result<u32> {
    let factor = if value.is_empty() { Some(1) } else { value.trim().parse().ok() };
    factor.filter(|factor| FACTORS.contains(factor)).ok_or_else(|| {
        let hint =
            format!("Set it to a whole number from {} to {}, or unset it.", FACTORS.start(), FACTORS.end());
        Error::invalid(format!("{VARIABLE} is not valid"), hint)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_factor_is_a_small_whole_number() {
        let factors = ["", "1", " 12", "0", "13", "2.5", "slow"].map(|value| parse(value).ok());
        assert_eq!(factors, [Some(1), Some(1), Some(12), None, None, None, None]);
    }
}
