//! Keeps the demo's made-up records apart from real ones. An archive never gives up a record.

use std::io::{BufRead, BufReader};

use weighbridge_cli::input;
use weighbridge_cli::run::{Result, Stop};

use crate::folder::Folder;

/// What an archive holds.
#[derive(PartialEq)]
enum Holding {
    Nothing,
    OnlyTheDemo,
    RealRecords,
}

#[derive(serde::Deserialize)]
struct Line {
    demo: Option<bool>,
}

/// Reads up to the first real record. Damage is passed over, since the update itself reports it.
fn holding(folder: &Folder) -> Result<Holding> {
    let mut holding = Holding::Nothing;
    for name in folder.months()?.values() {
        let Some(Ok(file)) = folder.saved(name).map(|path| input::open(&path)) else { continue };
        let lines = BufReader::new(file).lines().map_while(std::result::Result::ok);
        for line in lines.filter_map(|line| serde_json::from_str::<Line>(&line).ok()) {
            if line.demo != Some(true) {
                return Ok(Holding::RealRecords);
            }
            holding = Holding::OnlyTheDemo;
        }
    }
    Ok(holding)
}

/// Fails if a run, which is of the demo if `is_demo`, would put both sorts of record in `folder`.
pub fn refuse_to_mix(folder: &Folder, is_demo: bool) -> Result<()> {
    let cause = match holding(folder)? {
        Holding::RealRecords if is_demo => "this archive holds real records, so give --demo another folder",
        Holding::OnlyTheDemo if !is_demo => {
            "this archive holds the demo, so give real records another folder"
        }
        _ => return Ok(()),
    };
    Err(Stop::Usage(cause.into()))
}
