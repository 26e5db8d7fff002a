//! Property expressions, and what can be known of their values before there is a match.

/// A path, and the functions around it from the inside out.
#[derive(Debug, Clone)]
pub(crate) struct Expression {
    /// As it was written.
    pub(crate) text: String,
    pub(crate) teams: Vec<usize>,
    /// Whether the path gives a list for each team, rather than one team's list.
    pub(crate) by_team: bool,
    pub(crate) source: Source,
    pub(crate) functions: Vec<Function>,
    pub(crate) leaf: Leaf,
    /// How many levels of lists are around the leaves.
    pub(crate) depth: usize,
    pub(crate) trend: Trend,
}

/// What a path reads of each player. The numbers are attributes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Players,
    Ids,
    Number(usize),
    Text(usize),
    List(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leaf {
    Number,
    Text,
    Player,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Function {
    Min,
    Max,
    Avg,
    Median,
    Sum,
    Stddev,
    Count,
    Flatten,
    SetIntersection,
}

impl Function {
    pub(crate) const ALL: [(&str, Self); 9] = [
        ("min", Self::Min),
        ("max", Self::Max),
        ("avg", Self::Avg),
        ("median", Self::Median),
        ("sum", Self::Sum),
        ("stddev", Self::Stddev),
        ("count", Self::Count),
        ("flatten", Self::Flatten),
        ("set_intersection", Self::SetIntersection),
    ];
}

/// What more players can do to the values that an expression has already. They can always add new
/// ones. By this a search knows the failures that no further ticket can mend.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Trend {
    pub(crate) may_rise: bool,
    /// A text that falls leaves its list.
    pub(crate) may_fall: bool,
    /// Whether each innermost list is complete: one player's list, or the players of a team of one.
    pub(crate) has_closed_lists: bool,
}

impl Trend {
    pub(crate) fn is_fixed(self) -> bool {
        !self.may_rise && !self.may_fall
    }

    pub(crate) fn is_free(self) -> bool {
        self.may_rise && self.may_fall
    }
}

impl Expression {
    /// `are_solo` says that none of the teams ever has more than one player.
    pub(crate) fn path(teams: Vec<usize>, by_team: bool, source: Source, are_solo: bool) -> Self {
        let is_list = matches!(source, Source::List(_));
        let leaf = match source {
            Source::Players => Leaf::Player,
            Source::Number(_) => Leaf::Number,
            Source::Ids | Source::Text(_) | Source::List(_) => Leaf::Text,
        };
        let has_closed_lists = is_list || (are_solo && leaf == Leaf::Number);
        Self {
            text: String::new(),
            teams,
            by_team,
            source,
            functions: Vec::new(),
            leaf,
            depth: 1 + usize::from(by_team) + usize::from(is_list),
            trend: Trend { has_closed_lists, ..Trend::default() },
        }
    }

    /// Puts a function around it, or says what that function takes instead.
    pub(crate) fn wrap(&mut self, function: Function) -> Result<(), &'static str> {
        let (least_depth, leaf, takes) = match function {
            Function::Count | Function::Flatten => (1, self.leaf, "a list"),
            Function::SetIntersection => (2, Leaf::Text, "a list of lists of texts"),
            _ => (1, Leaf::Number, "a list of numbers"),
        };
        if self.depth < least_depth || self.leaf != leaf {
            return Err(takes);
        }
        if function == Function::Flatten && self.depth == 1 {
            return Ok(());
        }
        self.trend = self.trend_after(function);
        self.functions.push(function);
        self.depth -= 1;
        if function == Function::Count {
            self.leaf = Leaf::Number;
        }
        Ok(())
    }

    fn trend_after(&self, function: Function) -> Trend {
        let Trend { may_rise, may_fall, has_closed_lists } = self.trend;
        let (may_rise, may_fall) = match function {
            Function::Flatten => {
                return Trend {
                    has_closed_lists: has_closed_lists && self.depth > 2,
                    ..self.trend
                };
            }
            Function::Count if self.leaf == Leaf::Text && may_fall => (may_rise, true),
            Function::Count => (true, false),
            Function::SetIntersection => (!has_closed_lists || self.depth > 2, true),
            Function::Sum => (true, true),
            _ if has_closed_lists => (false, false),
            Function::Min => (may_rise, true),
            Function::Max => (true, may_fall),
            Function::Avg | Function::Median | Function::Stddev => (true, true),
        };
        Trend { may_rise, may_fall, has_closed_lists: false }
    }

    pub(crate) fn attribute(&self) -> Option<usize> {
        match self.source {
            Source::Number(place) | Source::Text(place) | Source::List(place) => Some(place),
            Source::Players | Source::Ids => None,
        }
    }

    /// Whether its values are the players' own, however they are nested.
    pub(crate) fn is_plain(&self) -> bool {
        self.functions.iter().all(|&function| function == Function::Flatten)
    }

    /// Whether it reads all of so many teams as one list, so that who is in which does not matter.
    pub(crate) fn ignores_teams(&self, teams: usize) -> bool {
        teams == 1
            || (self.teams.len() == teams && self.functions.first() == Some(&Function::Flatten))
    }

    /// As in "a list of lists of texts".
    pub(crate) fn type_in_words(&self) -> String {
        let leaf = match self.leaf {
            Leaf::Number => "number",
            Leaf::Text => "text",
            Leaf::Player => "player",
        };
        match self.depth {
            0 => format!("one {leaf}"),
            depth => format!("a list of {}{leaf}s", "lists of ".repeat(depth - 1)),
        }
    }
}
