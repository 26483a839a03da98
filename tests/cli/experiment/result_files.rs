//! The CSV, Parquet and provenance files of an experiment, checked against `replay` and each other.

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::*;

/// The columns of an experiment's result files that identify a row's policy, conditions and
/// variant.
const LABELS: [&str; 5] = ["policy", "budget", "score", "strategy", "variant"];

/// Reads the rows of `builds.parquet`, with every cell as text.
fn builds(sandbox: &Sandbox) -> Vec<Row> {
    let file = std::fs::File::open(sandbox.path("out/builds.parquet")).unwrap();
    let cell = |(name, field): (String, Field)| match field {
        Field::Null => (name, String::new()),
        Field::Str(text) => (name, text),
        Field::Double(number) => (name, number.to_string()),
        other => (name, other.to_string()),
    };
    let reader = SerializedFileReader::new(file).unwrap();
    reader
        .get_row_iter(None)
        .unwrap()
        .map(|row| row.unwrap().into_columns().into_iter().map(cell).collect())
        .collect()
}

#[test]
fn the_summary_is_what_replay_gives_and_what_the_builds_add_up_to() {
    let sandbox = with_history(&generated(12, 5, &["x", "y"], 1));
    experiment(
        &sandbox,
        "policies = ['frrmab', 'random']\nbudgets = ['50%', '9s']\nfilters = ['all', 'guilty']\nruns = 3\nseed = 5",
    );
    let replay = |filter: &str| {
        sandbox.json(&format!("replay h.csv --policy frrmab --policy random --budget 50% --budget 9s --runs 3 --seed 5 --score {filter}"))
    };
    let lines = [replay("all"), replay("guilty")].concat();
    let summary = sandbox.rows("out/summary.csv");
    let builds = builds(&sandbox);
    assert_eq!((lines.len(), summary.len(), sandbox.rows("out/timings.csv").len()), (32, 32, 32));
    assert_eq!(
        builds.len() as f64,
        summary.iter().map(|row| 3.0 * number(row, "builds")).sum::<f64>()
    );

    for line in &lines {
        let is_same_cell = |row: &&Row| LABELS.iter().all(|&label| line[label] == row[label]);
        let row = summary.iter().find(is_same_cell).unwrap();
        assert_eq!(line["overflow"], row["overflow"]);
        assert_eq!(line["failing_builds"], number(row, "failing_builds"));
        for metric in failfirst_engine::score::Metric::ALL[..12].iter().map(|metric| metric.name())
        {
            let figures =
                [metric.to_owned(), format!("{metric}_sd")].map(|column| number(row, &column));
            assert_eq!(line[metric], json!({"mean": figures[0], "sd": figures[1]}), "{metric}");
        }
        let own: Vec<_> = builds.iter().filter(is_same_cell).collect();
        let mean_of = |column: &str, passing: Option<f64>| {
            let values: Vec<_> =
                own.iter().filter_map(|build| build[column].parse().ok().or(passing)).collect();
            values.iter().sum::<f64>() / values.len() as f64
        };
        for (metric, column, passing) in [
            ("napfd", "napfd", None),
            ("napfd_all_builds", "napfd", Some(1.0)),
            ("apfdc", "apfdc", None),
            ("map", "average_precision", None),
        ] {
            assert!((mean(line, metric) - mean_of(column, passing)).abs() < 1e-12, "{metric}");
        }
    }
}

#[test]
fn a_build_s_row_matches_a_worked_example() {
    let sandbox = with_history(&["A=1 B=2 C=5", "A=1 B=2! C=5!"]);
    experiment(&sandbox, "policies = ['original']\nbudgets = ['50%']\nruns = 1");
    let columns = "run build tests seconds failing_tests found first_rank saved_seconds apfdc napfd optimal_napfd";
    let shown = |row: Row| {
        let cell = |column: &str| row[column].chars().take(5).collect::<String>();
        columns.split(' ').map(cell).collect::<Vec<_>>().join(",")
    };
    // Only A and B fit, so NAPFD is 1/2 - 2/6 + 1/12, and would be 1/6 more with B first.
    let rows: Vec<_> = builds(&sandbox).into_iter().map(shown).collect();
    assert_eq!(rows, ["1,1,3,8,0,,,,,,", "1,2,3,8,2,1,2,5,0.375,0.25,0.416"]);
}

#[test]
fn the_provenance_has_checksums_of_the_data_and_the_outputs() {
    let sandbox = with_history(&generated(6, 3, &["x"], 1));
    experiment(&sandbox, "policies = ['original']\nruns = 2");
    let record = sandbox.read_json("out/provenance.json");
    let files = sandbox.tree("");
    let hash =
        |name: &str| format!("sha256:{}", failfirst::testing::hex(&Sha256::digest(&files[name])));
    assert_eq!(record["datasets"][0]["hash"], hash("h.csv"));
    let outputs = record["outputs"].as_object().unwrap();
    assert_eq!(outputs.len(), 6);
    outputs.iter().for_each(|(name, checksum)| assert_eq!(*checksum, hash(&format!("out/{name}"))));
    assert_holds(&record["plan"], &json!({"budgets": ["100%"], "runs": 2, "seed": 0}));
    assert!(files.contains_key(&format!("out/cells/{}/2", text(&record["cells"][0]["key"]))));
}

#[test]
fn the_statistics_are_of_each_run_s_score() {
    let sandbox = with_history(&generated(12, 5, &["x"], 4));
    experiment(
        &sandbox,
        "policies = ['random', 'ucb', 'optimal', 'greedy']\nmetrics = ['napfd']\nruns = 9",
    );
    let builds = builds(&sandbox);
    let sample = |policy: &str| {
        let of_run = |run: u32| {
            let own = builds
                .iter()
                .filter(|row| row["policy"] == policy && row["run"] == run.to_string());
            let scores: Vec<_> = own.filter_map(|row| row["napfd"].parse::<f64>().ok()).collect();
            (scores.iter().sum::<f64>() / scores.len() as f64 * 1e12).round() / 1e12
        };
        (1..=9).map(of_run).collect::<Vec<_>>()
    };
    let [random, ucb, greedy] = ["random", "ucb", "greedy"].map(sample);
    let all = [&random[..], &ucb, &greedy];
    let rows = sandbox.rows("out/statistics.csv");
    use failfirst_engine::stats::*;
    for (key, expected) in [
        ("kruskal-wallis  ", KruskalWallis::of(&all).test()),
        ("bartlett  ", bartlett(&all)),
        ("welch-anova  ", welch_anova(&all)),
        ("shapiro-wilk ucb ", shapiro_wilk(&ucb)),
        (
            "mann-whitney random greedy",
            mann_whitney(&random, &greedy).map(|test| test.bonferroni(3)),
        ),
        (
            "conover random greedy",
            KruskalWallis::of(&all).conover(0, 2).map(|test| test.bonferroni(3)),
        ),
        ("welch-t random ucb", welch_t(&random, &ucb).map(|test| test.bonferroni(3))),
        ("games-howell ucb greedy", games_howell(&ucb, &greedy, 3)),
    ] {
        let row = rows
            .iter()
            .find(|row| format!("{} {} {}", row["test"], row["policy"], row["other"]) == key);
        let got = Significance {
            statistic: number(row.unwrap(), "statistic"),
            p: number(row.unwrap(), "p"),
        };
        assert_eq!(Some(got), expected, "{key}");
    }
    assert!(!sandbox.read("out/statistics.csv").contains("optimal"));
}
