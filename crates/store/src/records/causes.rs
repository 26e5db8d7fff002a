//! Why things happen to tickets. The labels are fixed: records, logs and trails hold them.

use matchwright_model::Text;

use super::State;

macro_rules! labelled {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $case:ident = $label:literal,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $case),* }

        impl $name {
            pub fn label(self) -> &'static str {
                match self { $(Self::$case => $label),* }
            }

            pub(crate) fn from_label(label: &str) -> Option<Self> {
                match label {
                    $($label => Some(Self::$case),)*
                    _ => None,
                }
            }
        }
    };
}

labelled! {
    /// How a ticket came to be cancelled or expired.
    Ending {
        Cancelled = "cancelled",
        /// One of its players declined a match, or it was cancelled during the ready check.
        Declined = "declined",
        /// One of its players let a ready check run out.
        NoShow = "no_show",
        /// Its heartbeats stopped.
        Vanished = "vanished",
        /// Its match function gave it up.
        GaveUp = "gave_up",
        Outlived = "outlived",
        /// One that only a later version knows.
        Other = "unknown",
    }
}

impl Ending {
    pub(crate) fn state(self) -> State {
        match self {
            Self::Cancelled | Self::Declined => State::Cancelled,
            _ => State::Expired,
        }
    }

    /// In words for the player. A function that gives a ticket up brings its own.
    pub(crate) fn reason(self) -> Option<Text> {
        let reason = match self {
            Self::Cancelled | Self::GaveUp | Self::Other => return None,
            Self::Declined => "a player of this ticket declined the match",
            Self::NoShow => "a player of this ticket did not accept the match in time",
            Self::Vanished => "no heartbeat came within the queue's heartbeat_timeout",
            Self::Outlived => "no match was found within the ticket's lifetime",
        };
        Some(Text::const_new(reason))
    }
}

labelled! {
    /// Why a claim fell through.
    Setback {
        Released = "released",
        Lapsed = "lapsed",
        TicketLeft = "other_left",
        Declined = "other_declined",
        NoShow = "other_no_show",
        BackfillClosed = "backfill_closed",
        /// A private match goes on without this lease.
        OfferedAgain = "offered_again",
    }
}

impl Setback {
    /// In words for the director.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Released => "the match was released",
            Self::Lapsed => "the lease lapsed; renew it sooner, or ask for a longer one",
            Self::TicketLeft => "one of the match's tickets left",
            Self::Declined => "a player declined the match",
            Self::NoShow => "a player did not accept the match in time",
            Self::BackfillClosed => "the backfill that it was to fill has closed",
            Self::OfferedAgain => "the private match was released or lapsed, and is offered again",
        }
    }
}

/// Why a ticket is in the change log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Created,
    Edited,
    /// A heartbeat brought fresh pings. Logged only while it is searching.
    Refreshed,
    Claimed,
    CheckStarted,
    Accepted,
    /// Another ticket of its match accepted, which changes the count that it shows.
    OtherAccepted,
    Assigned,
    /// It was assigned to a match that was already running.
    Joined,
    Returned(Setback),
    Ended(Ending),
    Removed,
    /// One that only a later version knows.
    Other,
}

impl Cause {
    pub fn label(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Edited => "edited",
            Self::Refreshed => "refreshed",
            Self::Claimed => "claimed",
            Self::CheckStarted => "check_started",
            Self::Accepted => "accepted",
            Self::OtherAccepted => "other_accepted",
            Self::Assigned => "assigned",
            Self::Joined => "joined",
            Self::Returned(setback) => setback.label(),
            Self::Ended(ending) => ending.label(),
            Self::Removed => "removed",
            Self::Other => "other",
        }
    }

    pub(crate) fn from_label(label: &str) -> Self {
        use Cause::*;
        let plain = [
            Created,
            Claimed,
            Assigned,
            Removed,
            Edited,
            Refreshed,
            CheckStarted,
            Accepted,
            OtherAccepted,
            Joined,
        ];
        (plain.into_iter().find(|cause| cause.label() == label))
            .or_else(|| Setback::from_label(label).map(Returned))
            .or_else(|| Ending::from_label(label).map(Ended))
            .unwrap_or(Other)
    }
}
