//! Checks each statistic against the values that `tests/statistics/expected.py` got from SciPy,
//! scikit-posthocs and pingouin.

use failfirst_engine::stats::*;
use serde_json::Value;

use crate::support::in_repository;

/// Returns the cases in `tests/statistics/expected.jsonl` that have this field.
fn cases(field: &str) -> Vec<Value> {
    let lines = std::fs::read_to_string(in_repository("tests/statistics/expected.jsonl")).unwrap();
    let all = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cases: Vec<_> = all.filter(|case| !case[field].is_null()).collect();
    assert!(!cases.is_empty());
    cases
}

fn get<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

/// Asserts that values agree to five digits, or within the error of SciPy's own integrals.
#[track_caller]
fn assert_agrees(case: &Value, expected: &Value, got: Option<Vec<f64>>) {
    let wanted: Option<Vec<f64>> =
        if expected.is_number() { Some(vec![get(expected)]) } else { get(expected) };
    let is_near = |(one, other): (&f64, &f64)| (one - other).abs() <= 1e-5 * other.abs() + 1e-10;
    let is_same = match (&got, &wanted) {
        (Some(got), Some(wanted)) => {
            got.len() == wanted.len() && got.iter().zip(wanted).all(is_near)
        }
        _ => got == wanted,
    };
    assert!(is_same, "{}: {got:?} is not {wanted:?}", case["name"]);
}

fn statistic_and_p(test: Option<Significance>) -> Option<Vec<f64>> {
    test.map(|test| vec![test.statistic, test.p])
}

fn adjusted_p(test: Option<Significance>, samples: usize) -> Option<Vec<f64>> {
    test.map(|test| vec![test.bonferroni(pairs(samples)).p])
}

fn for_each_case(check: impl Fn(&Value, &[&[f64]])) {
    for case in cases("samples") {
        let samples: Vec<Vec<f64>> = get(&case["samples"]);
        check(&case, &samples.iter().map(Vec::as_slice).collect::<Vec<_>>());
    }
}

#[test]
fn tests_of_one_sample_agree() {
    for_each_case(|case, samples| {
        for (sample, expected) in samples.iter().zip(case["each"].as_array().unwrap()) {
            assert_agrees(case, &expected["shapiro_wilk"], statistic_and_p(shapiro_wilk(sample)));
            assert_agrees(
                case,
                &expected["interval"],
                mean_interval(sample).map(|i| vec![i.low, i.high]),
            );
            let quartiles = [0.25, 0.5, 0.75].map(|share| quantile(&mut sample.to_vec(), share));
            assert_agrees(case, &expected["quartiles"], quartiles.into_iter().collect());
        }
    });
}

#[test]
fn tests_of_several_samples_agree() {
    for_each_case(|case, samples| {
        assert_agrees(
            case,
            &case["kruskal_wallis"],
            statistic_and_p(KruskalWallis::of(samples).test()),
        );
        assert_agrees(case, &case["bartlett"], statistic_and_p(bartlett(samples)));
        assert_agrees(case, &case["welch_anova"], statistic_and_p(welch_anova(samples)));
    });
}

#[test]
fn tests_and_effects_of_pairs_agree() {
    for_each_case(|case, samples| {
        for pair in case["pairs"].as_array().unwrap() {
            let [one, other]: [usize; 2] = get(&pair["places"]);
            let x = samples[one];
            let y = samples[other];
            let count = samples.len();
            assert_agrees(case, &pair["mann_whitney"], statistic_and_p(mann_whitney(x, y)));
            assert_agrees(case, &pair["bonferroni"], adjusted_p(mann_whitney(x, y), count));
            let conover = KruskalWallis::of(samples).conover(one, other);
            assert_agrees(case, &pair["conover"], adjusted_p(conover, count));
            assert_agrees(case, &pair["welch_t"], statistic_and_p(welch_t(x, y)));
            assert_agrees(case, &pair["games_howell"], statistic_and_p(games_howell(x, y, count)));
            let effect = Effect::of(x, y).unwrap();
            assert_agrees(case, &pair["a12"], Some(vec![effect.a12]));
            assert_agrees(case, &pair["cliffs_delta"], Some(vec![effect.cliffs_delta()]));
        }
    });
}

#[test]
fn friedman_agrees() {
    for case in cases("blocks") {
        let friedman = Friedman::of(&get::<Vec<Vec<f64>>>(&case["blocks"]));
        assert_agrees(&case, &case["friedman"], statistic_and_p(friedman.test()));
        assert_agrees(&case, &case["mean_ranks"], Some(friedman.mean_ranks.clone()));
        for pair in case["pairs"].as_array().unwrap() {
            let [one, other]: [usize; 2] = get(&pair["places"]);
            let conover = adjusted_p(friedman.conover(one, other), friedman.mean_ranks.len());
            assert_agrees(&case, &pair["conover"], conover);
        }
    }
}

#[test]
fn bootstrap_intervals_agree_within_their_sampling_error() {
    for case in cases("parts") {
        let (parts, wholes): (Vec<f64>, Vec<f64>) = (get(&case["parts"]), get(&case["wholes"]));
        let resamples = Resamples::new(parts.len(), 0).unwrap();
        let totals = resamples.totals(&parts).into_iter().zip(resamples.totals(&wholes));
        let ratios = totals.map(|(part, whole)| part / whole).collect();
        let got = resamples.interval(ratios, get(&case["alpha"])).unwrap();
        let ([low, high], error): ([f64; 2], f64) = (get(&case["interval"]), get(&case["error"]));
        let off = (got.low - low).abs().max((got.high - high).abs());
        assert!(off < 0.15 * error, "{got:?} is not {low} to {high}");
    }
}

#[test]
fn too_little_data_gives_no_test() {
    for samples in [&[][..], &[&[1.0][..]], &[&[1.0, 2.0]], &[&[], &[1.0, 2.0]]] {
        assert_eq!(KruskalWallis::of(samples).test(), None);
        assert_eq!((bartlett(samples), welch_anova(samples)), (None, None));
    }
    assert_eq!((mann_whitney(&[], &[1.0]), welch_t(&[1.0], &[1.0, 2.0])), (None, None));
    assert_eq!((Effect::of(&[1.0], &[]), mean_interval(&[1.0])), (None, None));
    assert_eq!((Friedman::of(&[]).test(), Friedman::of(&[vec![1.0, 2.0]]).test()), (None, None));
    assert!(Resamples::new(4, 0).is_none());
}
