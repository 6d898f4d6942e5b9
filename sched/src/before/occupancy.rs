//! How many registers a function may spend on hiding latency.

use rgcn_mir::{Function, Pressure};

/// SGPRs that alignment, copies and reserved masks are likely to take.
const SGPR_MARGIN: i32 = 8;

fn waves(function: &Function, vgprs: i32) -> u32 {
    function.target.waves_with_vgprs(vgprs as u32).min(function.limits.waves.max(1).into())
}

fn sgprs_for(function: &Function, waves: u32) -> i32 {
    let target = &function.target;
    let sgprs = target.sgprs_for_waves(waves, target.extra_sgprs(true, false));
    sgprs.min(function.limits.sgprs.into()) as i32 - SGPR_MARGIN
}

fn round_up(function: &Function, vgprs: i32) -> i32 {
    let vgprs = (vgprs as u32).max(function.interface.argument_vgprs.into()).max(1);
    vgprs.next_multiple_of(function.target.vgpr_step()).min(function.limits.vgprs.into()) as i32
}

/// The pressure that costs nothing more once `needed` has been paid for.
pub fn free_of_charge(function: &Function, needed: Pressure) -> Pressure {
    let vgprs = round_up(function, needed.vgprs);
    Pressure { sgprs: sgprs_for(function, waves(function, vgprs)), vgprs }
}

/// The pressure to schedule for, given the least that the function can do with.
pub fn allowance(function: &Function, needed: Pressure, vector_loads: u32) -> Pressure {
    let target = &function.target;
    let least = round_up(function, needed.vgprs);
    let wanted = round_up(function, needed.vgprs + (2 + 2 * vector_loads as i32).min(16));
    let ceiling = target.vgprs_for_waves(waves(function, least)) as i32;
    let vgprs = wanted.min(ceiling).max(least);
    let extras = target.extra_sgprs(true, false);
    let waves = waves(function, vgprs)
        .min(target.waves_with_sgprs((needed.sgprs + SGPR_MARGIN) as u32 + extras));
    Pressure { sgprs: sgprs_for(function, waves), vgprs }
}
