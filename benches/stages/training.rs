//! Times the training of `lambdamart` against LightGBM's ranker, with the same rows, trees, depth
//! and bins, on one thread.

use std::fs;

use failfirst_engine::features::FEATURES;
use failfirst_engine::learn::{LambdaMart, Queries};

use crate::support::{Outcome, failfirst, measure};
use crate::{Inputs, TRIES, least, python, show, stem, timed};

/// The `lambdamart` policy's default settings, which `baselines.py` repeats for LightGBM.
const MODEL: LambdaMart = LambdaMart { trees: 50, depth: 3, rate: 0.1 };

pub fn run(inputs: &Inputs) -> Outcome<()> {
    let folder = inputs.scratch.path();
    let rows = [folder.join("rows.svm")];
    for path in inputs.datasets()? {
        measure(
            failfirst(folder, "export --format features --failing-only --out rows.svm").arg(&path),
        )?;
        let queries = read(&fs::read_to_string(&rows[0])?).ok_or("the rows are not LibSVM")?;
        let fit = &mut || timed(|| Ok(MODEL.fit(&queries)));
        let [ours, theirs] = least(TRIES / 5, [fit, &mut || python("lightgbm", &rows)])?;
        let stage = format!("`lambdamart` on {}, {} rows", stem(&path), queries.rows());
        show(&stage, ours, "LightGBM", theirs);
    }
    Ok(())
}

/// Parses the LibSVM rows that `export --format features` writes.
fn read(libsvm: &str) -> Option<Queries> {
    let row = |line: &str| {
        let mut words = line.split(' ').take_while(|&word| word != "#");
        let label = words.next()? == "1";
        let group = words.next()?.to_owned();
        let mut values = [f64::NAN; FEATURES.len()];
        for (number, value) in words.filter_map(|word| word.split_once(':')) {
            values[number.parse::<usize>().ok()? - 1] = value.parse().ok()?;
        }
        Some((group, (values, label)))
    };
    let rows = libsvm.lines().map(row).collect::<Option<Vec<_>>>()?;
    let mut queries = Queries::default();
    for group in rows.chunk_by(|one, next| one.0 == next.0) {
        queries.add(group.iter().map(|&(_, row)| row));
    }
    Some(queries)
}
