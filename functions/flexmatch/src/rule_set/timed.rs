use super::TOLERANCE;

/// A value that expansions replace as a match grows older.
#[derive(Debug, Clone, Default)]
pub(crate) struct Timed<T> {
    first: T,
    /// By wait, no two alike.
    steps: Vec<(f64, T)>,
}

impl<T> Timed<T> {
    pub(crate) fn new(first: T) -> Self {
        Self { first, steps: Vec::new() }
    }

    /// Replaces any step with the same wait.
    pub(crate) fn add_step(&mut self, wait: f64, value: T) {
        match self.steps.binary_search_by(|(known, _)| known.total_cmp(&wait)) {
            Ok(place) => self.steps[place].1 = value,
            Err(place) => self.steps.insert(place, (wait, value)),
        }
    }

    #[inline]
    pub(crate) fn at(&self, age: f64) -> &T {
        self.step_at(age).map_or(&self.first, |(_, value)| value)
    }

    /// The last step that an age has reached, with its wait.
    #[inline]
    pub(crate) fn step_at(&self, age: f64) -> Option<&(f64, T)> {
        let reached = self.steps.partition_point(|(wait, _)| *wait <= age + TOLERANCE);
        self.steps[..reached].last()
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        [&self.first].into_iter().chain(self.steps.iter().map(|(_, value)| value))
    }
}
