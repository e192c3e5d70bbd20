//! Inputs that would take time or memory out of step with their size.

use crate::support::*;

#[test]
fn a_window_of_very_many_models_bounds_each_records_charges_and_keeps_the_bill_whole() {
    let mut session = Session::new("s");
    for number in 0..900 {
        session.prompt().reply().last()["message"]["model"] = json!(format!("model-{number}"));
    }
    let records = Home::with(&[&session]).json("pair");
    assert_eq!(sum(&records, "billed_tokens"), session.billed as f64);
    let prompts = having(&records, "kind", "prompt");
    assert_eq!(prompts.len(), 901);
    let most = prompts.iter().filter_map(|prompt| prompt["charges"].as_array().map(Vec::len)).max();
    assert!((200..450).contains(&most.unwrap()), "{most:?}");
}
