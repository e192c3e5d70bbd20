//! The what-ifs on requests, through the pipe.

use crate::support::*;

#[test]
fn a_request_has_the_same_what_ifs_in_any_company_and_when_intercepted_twice() {
    let home = Home::new();
    home.out("pair --demo | grep '\"kind\":\"request\"' > requests");
    assert!(home.out("intercept requests").contains("\"compact-earlier\""));
    home.same(
        "intercept requests | sort",
        "sort -r requests | intercept --compact-window 120000 | intercept | sort",
    );
}

#[test]
fn an_unknown_model_or_a_window_that_cannot_be_set_is_a_usage_error() {
    let home = Home::new();
    home.fails("weighbridge --demo --swap-model opus=nonesuch", 2, "no price is known for \"nonesuch\"");
    home.fails("weighbridge --demo --swap-model opus", 2, "expected FROM=TO");
    home.fails("weighbridge --demo --compact-window 50000", 2, "100000");
}
