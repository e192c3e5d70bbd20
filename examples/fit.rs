//! Fits the token estimate on any transcripts, and states its error.
//!
//!     cargo run --release --example fit -- FOLDER... > weights.rs
//!
//! The weights go to stdout in the form of crates/transcripts/src/content/weights.rs, and the errors to stderr. A sample
//! is a text result that was all that entered its window between two requests. No sample is dropped for
//! being implausible. Errors are measured on one project folder at a time, with weights fitted on the
//! others, and only where the output count before the result was final.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use weighbridge_cli::run::{Result, Status};
use weighbridge_json::{Counts, Str};
use weighbridge_ledger::{PriceArgs, Prices, tokenizer_of};
use weighbridge_pair::{Job, Options};
use weighbridge_record::Record;
use weighbridge_transcripts::{FEATURES, Tokenizer, features};

const FITTED_FROM_CHARS: u32 = 500;
const CHECKED_FROM_CHARS: u32 = 2000;
/// Relative errors above this count by their size and not their square.
const HUBER: f64 = 0.03;
/// Short results say little about text, but they are what shows the wrapper's size.
const SHORT_WEIGHT: f64 = 0.1;

/// Rounds of reweighting, and the passes over the features that solve each round.
const ROUNDS: usize = 40;
const PASSES: usize = 3000;

/// Few results have much text that is not ASCII, so left to them that feature's weight is noise. Made-up
/// samples hold it near a token for each three-byte character.
const HIGH_BYTES_FEATURE: usize = 11;
const HIGH_BYTES_WEIGHT: f64 = 0.33;
const HIGH_BYTES_SAMPLES: f64 = 20.0;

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
        let tokenizer = tokenizer_of(record.model.as_deref()?);
        if counts.chars == 0 {
            return None;
        }
        Some(Sample { project, tokenizer, chars: counts.chars, is_exact: growth.is_exact, terms })
    }

    /// The relative error of the estimate that `weights` give.
    fn error(&self, weights: &Weights) -> f64 {
        (dot(&self.terms, weights) - 1.0).abs()
    }
}

fn dot(left: &Weights, right: &Weights) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// The normal equations of weighted least squares: `gram` times the best weights is `target`.
#[derive(Default)]
struct Equations {
    gram: [Weights; FEATURES],
    target: Weights,
}

impl Equations {
    fn add_sample(&mut self, terms: &Weights, trust: f64) {
        for (row, term) in terms.iter().enumerate() {
            self.target[row] += trust * term;
            for (column, other) in terms.iter().enumerate() {
                self.gram[row][column] += trust * term * other;
            }
        }
    }

    fn add_high_bytes_prior(&mut self) {
        let pull = HIGH_BYTES_SAMPLES / HUBER / HIGH_BYTES_WEIGHT;
        self.gram[HIGH_BYTES_FEATURE][HIGH_BYTES_FEATURE] += pull / HIGH_BYTES_WEIGHT;
        self.target[HIGH_BYTES_FEATURE] += pull;
    }

    /// Coordinate descent from the present `weights`, with none below zero.
    fn solve(&self, weights: &mut Weights) {
        for _ in 0..PASSES {
            for (feature, row) in self.gram.iter().enumerate() {
                if row[feature] > 0.0 {
                    let step = (self.target[feature] - dot(row, weights)) / row[feature];
                    weights[feature] = (weights[feature] + step).max(0.0);
                }
            }
        }
    }
}

/// Huber regression on relative error, by reweighted least squares.
fn fit(samples: &[&Sample]) -> Weights {
    let mut weights = [0.0; FEATURES];
    for _ in 0..ROUNDS {
        let mut equations = Equations::default();
        for sample in samples {
            let importance = if sample.chars < FITTED_FROM_CHARS { SHORT_WEIGHT } else { 1.0 };
            let trust = importance / sample.error(&weights).max(HUBER);
            equations.add_sample(&sample.terms, trust);
        }
        equations.add_high_bytes_prior();
        equations.solve(&mut weights);
    }
    weights
}

/// The errors on each project's samples, with weights that were fitted on the other projects.
fn held_out_errors(samples: &[&Sample]) -> Vec<f64> {
    let projects: BTreeSet<usize> = samples.iter().map(|sample| sample.project).collect();
    let mut errors = Vec::new();
    for project in projects {
        let others: Vec<&Sample> =
            samples.iter().copied().filter(|sample| sample.project != project).collect();
        if others.is_empty() {
            continue;
        }
        let weights = fit(&others);
        for sample in samples {
            if sample.project == project && sample.is_exact && sample.chars >= CHECKED_FROM_CHARS {
                errors.push(sample.error(&weights));
            }
        }
    }
    errors
}

fn print_errors(name: &str, mut errors: Vec<f64>) {
    errors.sort_by(f64::total_cmp);
    if let Some(last) = errors.len().checked_sub(1) {
        let median = errors[last / 2] * 100.0;
        let high = errors[last * 9 / 10] * 100.0;
        eprintln!("{name}: {} results, median error {median:.1}%, 90th percentile {high:.1}%", errors.len());
    }
}

fn run(args: Args) -> Result<Status> {
    let prices = Prices::load(&PriceArgs::default())?;
    let mut samples = Vec::new();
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
        let errors = held_out_errors(&own);
        if tokenizer != Tokenizer::Gpt {
            claude.extend(&errors);
        }
        print_errors(&format!("{tokenizer:?}"), errors);
    }
    println!("]");
    print_errors("all Claude", claude);
    Ok(Status::Success)
}

fn main() -> ExitCode {
    weighbridge_cli::run::main("fit", run)
}
