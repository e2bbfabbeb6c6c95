//! Divides a count in proportion.

/// Whole shares that add up to `total`, by largest remainder. A tie goes to the earlier share, and a
/// proportion of zero gets nothing.
pub(super) fn split(total: usize, proportions: impl IntoIterator<Item = f64>) -> Vec<usize> {
    let proportions: Vec<f64> = proportions.into_iter().collect();
    let sum: f64 = proportions.iter().sum();
    if sum <= 0.0 {
        return vec![0; proportions.len()];
    }
    // `%` is exact, so remainders that are equal on paper are equal here.
    let remainders: Vec<f64> = proportions.iter().map(|it| it * total as f64 % sum).collect();
    let floor = |(it, rest): (&f64, &f64)| ((it * total as f64 - rest) / sum).round() as usize;
    let mut shares: Vec<usize> = proportions.iter().zip(&remainders).map(floor).collect();
    let mut order: Vec<usize> = (0..shares.len()).filter(|&at| proportions[at] > 0.0).collect();
    order.sort_by(|&a, &b| remainders[b].total_cmp(&remainders[a]));
    let left = total.saturating_sub(shares.iter().sum());
    order.into_iter().take(left).for_each(|at| shares[at] += 1);
    shares
}
