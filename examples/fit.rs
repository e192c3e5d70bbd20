//! Fits the token estimate on any transcripts, and states its error.
//!
//!     cargo run --release --example fit -- FOLDER... > weights.rs
//!
//! The weights go to stdout in the form of crates/ledger/src/weights.rs, and the errors to stderr. A sample
//! is a text result that was all that entered its window between two requests. No sample is dropped for
//! being implausible. Errors are measured on one project folder at a time, with weights fitted on the
//! others, and only where the output count before the result was final.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use weighbridge_cli::run::{Result, Status};
use weighbridge_json::{Counts, Str};
use weighbridge_ledger::{FEATURES, PriceArgs, Prices, Tokenizer, features};
use weighbridge_pair::{Job, Options};
use weighbridge_record::Record;

const FITTED_FROM_CHARS: u32 = 500;
const CHECKED_FROM_CHARS: u32 = 2000;
/// Relative errors above this count by their size and not their square.
const HUBER: f64 = 0.03;
/// Short results say little about text, but they are what shows the wrapper's size.
const SHORT_WEIGHT: f64 = 0.1;

/// Few results have much text that is not ASCII, so left to them its weight is noise. This many made-up
/// samples hold it near a token for each three-byte character.
const HIGH_BYTES: (usize, f64, f64) = (11, 0.33, 20.0);

type Weights = [f64; FEATURES];

#[derive(clap::Parser)]
struct Args {
    /// One folder for each project
    #[arg(required = true)]
    projects: Vec<PathBuf>,
}

struct Sample {
    project: usize,
    tokenizer: Tokenizer,
    chars: u32,
    is_exact: bool,
    /// The features, divided by the true size: a perfect estimate of them is 1.
    terms: Weights,
}

impl Sample {
    fn of(record: &Record, project: usize) -> Option<Sample> {
        let growth = record.growth.filter(|growth| growth.tokens > 0 && record.images == Some(0))?;
        let counts = Counts::of_escaped(Str::of(record.result?.0)?.escaped());
        let terms = features(&counts).map(|term| f64::from(term) / growth.tokens as f64);
        let tokenizer = Tokenizer::of(record.model.as_deref()?);
        (counts.chars > 0).then_some(Sample {
            project,
            tokenizer,
            chars: counts.chars,
            is_exact: growth.is_exact,
            terms,
        })
    }

    fn error(&self, weights: &Weights) -> f64 {
        (self.terms.iter().zip(weights).map(|(term, weight)| term * weight).sum::<f64>() - 1.0).abs()
    }
}

/// Huber regression on relative error, by reweighted least squares, with no weight below zero.
fn fit(samples: &[&Sample]) -> Weights {
    let mut weights = [0.0; FEATURES];
    for _ in 0..40 {
        let (mut gram, mut target) = ([[0.0; FEATURES]; FEATURES], [0.0; FEATURES]);
        for sample in samples {
            let importance = if sample.chars < FITTED_FROM_CHARS { SHORT_WEIGHT } else { 1.0 };
            let trust = importance / sample.error(&weights).max(HUBER);
            for (at, term) in sample.terms.iter().enumerate() {
                target[at] += trust * term;
                gram[at].iter_mut().zip(sample.terms).for_each(|(sum, other)| *sum += trust * term * other);
            }
        }
        let (at, weight, count) = HIGH_BYTES;
        gram[at][at] += count / HUBER / weight / weight;
        target[at] += count / HUBER / weight;
        for at in (0..FEATURES).cycle().take(FEATURES * 3000).filter(|&at| gram[at][at] > 0.0) {
            let fitted: f64 = gram[at].iter().zip(weights).map(|(sum, weight)| sum * weight).sum();
            weights[at] = (weights[at] + (target[at] - fitted) / gram[at][at]).max(0.0);
        }
    }
    weights
}

fn summary(name: &str, mut errors: Vec<f64>) {
    errors.sort_by(f64::total_cmp);
    if let Some(last) = errors.len().checked_sub(1) {
        let [median, high] = [last / 2, last * 9 / 10].map(|at| errors[at] * 100.0);
        eprintln!("{name}: {} results, median error {median:.1}%, 90th percentile {high:.1}%", errors.len());
    }
}

fn run(args: Args) -> Result<Status> {
    let (prices, mut samples) = (Prices::load(&PriceArgs::default())?, Vec::new());
    for (project, folder) in args.projects.into_iter().enumerate() {
        let options = Options { paths: vec![folder], quiet: true, ..Options::default() };
        weighbridge_pair::each_record(&options, &prices, Job::default(), &mut |record| {
            samples.extend(Sample::of(record, project));
            Ok(())
        })?;
    }
    println!("// Printed by examples/fit.rs. One row for each tokenizer, one column for each feature.\n[");
    let mut claude = Vec::new();
    for tokenizer in Tokenizer::ALL {
        let own: Vec<&Sample> = samples.iter().filter(|sample| sample.tokenizer == tokenizer).collect();
        println!("    [{}],", fit(&own).map(|weight| format!("{weight:.4}")).join(", "));
        let mut errors = Vec::new();
        for project in own.iter().map(|sample| sample.project).collect::<BTreeSet<_>>() {
            let (held_out, others): (Vec<&Sample>, _) =
                own.iter().partition(|sample| sample.project == project);
            let weights = fit(&others);
            let checked = held_out
                .iter()
                .filter(|sample| sample.is_exact && sample.chars >= CHECKED_FROM_CHARS && !others.is_empty());
            errors.extend(checked.map(|sample| sample.error(&weights)));
        }
        if tokenizer != Tokenizer::Gpt {
            claude.extend(&errors);
        }
        summary(&format!("{tokenizer:?}"), errors);
    }
    println!("]");
    summary("all Claude", claude);
    Ok(Status::Success)
}

fn main() -> ExitCode {
    weighbridge_cli::run::main("fit", run)
}
