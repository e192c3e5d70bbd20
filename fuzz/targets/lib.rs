//! What the targets share.

use std::path::PathBuf;
use std::sync::LazyLock;

use weighbridge_classify::Classifier;
use weighbridge_ledger::Prices;

/// The built-in prices.
pub static PRICES: LazyLock<Prices> = LazyLock::new(|| Prices::load(&Default::default()).unwrap());
/// A classifier with the built-in families.
pub static CLASSIFIER: LazyLock<Classifier> = LazyLock::new(|| Classifier::new(&Default::default()).unwrap());

/// Writes `bytes` to this process's scratch file, because the readers take paths.
pub fn file_of(bytes: &[u8]) -> PathBuf {
    let path = std::env::temp_dir().join(format!("weighbridge-fuzz-{}", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    path
}
