//! `info`.

use anyhow::Result;
use glam::DVec3;
use serde_json::json;

use super::print;
use crate::cli::InfoArgs;
use crate::files::Files;

pub(crate) fn info(args: &InfoArgs, files: &Files) -> Result<()> {
    let (scan, format) = files.library(&args.file, &args.threads.runtime()?).read_scan(&args.file.to_string_lossy())?;
    let ([min, max], bulk) = (scan.bounds(), scan.bulk());
    let up = scan.traits.upright.row(1);
    let up_axis =
        format!("{}{}", if up.min_element() < 0.0 { "-" } else { "" }, ["x", "y", "z"][up.abs().max_position()]);
    if args.json {
        return print(serde_json::to_string_pretty(&json!({
            "format": format.name(),
            "version": format.version(),
            "splats": scan.len(),
            "sh_degree": scan.sh_degree(),
            "dropped": scan.dropped(),
            "bounds": { "min": min.to_array(), "max": max.to_array() },
            "bulk": { "centre": bulk.centre.to_array(), "radius": bulk.radius },
            "up_axis": up_axis,
            "antialiased": scan.traits.antialiased,
        }))?);
    }
    let point = |at: DVec3| format!("{:.4},{:.4},{:.4}", at.x, at.y, at.z);
    let rows = [
        ("format", format.to_string()),
        ("splats", scan.len().to_string()),
        ("SH degree", scan.sh_degree().to_string()),
        ("dropped", scan.dropped().to_string()),
        ("bounds", format!("{} to {}", point(min), point(max))),
        ("bulk", format!("within {:.4} of {}", bulk.radius, point(bulk.centre))),
        ("up axis", up_axis),
        ("antialiased", if scan.traits.antialiased { "yes" } else { "no" }.into()),
    ];
    rows.iter().try_for_each(|(label, value)| print(format_args!("{label:<12} {value}")))
}
