//! Who may call each method. One that is not listed here cannot be called at all.

use std::{collections::HashMap, sync::LazyLock};

use matchwright_config::{KeyRole, Roles};

#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    /// As in `/openmatch.FrontendService/GetTicket`.
    pub path: &'static str,
    /// Any one of them will do.
    pub roles: Roles,
    pub reach: Reach,
    /// In either direction.
    pub is_stream: bool,
    /// Whether the caller sends many messages.
    pub is_upload: bool,
    /// The name of a list that its handler takes as [`Items`](crate::Items).
    pub items: Option<&'static str>,
}

/// What a method acts on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// One tenant's data.
    Tenant,
    /// Only what the caller's own key is good for.
    Key,
    /// The whole deployment, so it takes one of the operator's keys.
    Operator,
    /// Nothing of anyone's, so it takes no key.
    Public,
}

const GAME: Roles = Roles::only(KeyRole::Game);
const DIRECTOR: Roles = Roles::only(KeyRole::Director);
const DEPLOY: Roles = Roles::only(KeyRole::Deploy);

static RULES: &[Rule] = &[
    public("/grpc.health.v1.Health/Check"),
    public("/grpc.health.v1.Health/Watch").stream(),
    public("/grpc.reflection.v1.ServerReflection/ServerReflectionInfo").upload(),
    public("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo").upload(),
    rule("/openmatch.FrontendService/CreateTicket", GAME),
    rule("/openmatch.FrontendService/DeleteTicket", GAME),
    rule("/openmatch.FrontendService/GetTicket", GAME).or_support(),
    rule("/openmatch.FrontendService/WatchAssignments", GAME).stream(),
    rule("/openmatch.FrontendService/AcknowledgeBackfill", GAME),
    rule("/openmatch.FrontendService/CreateBackfill", GAME),
    rule("/openmatch.FrontendService/DeleteBackfill", GAME),
    rule("/openmatch.FrontendService/GetBackfill", GAME).or_support(),
    rule("/openmatch.FrontendService/UpdateBackfill", GAME),
    rule("/matchwright.v1.Frontend/CreateTicket", GAME),
    rule("/matchwright.v1.Frontend/GetTicket", GAME).or_support(),
    rule("/matchwright.v1.Frontend/UpdateTicket", GAME),
    rule("/matchwright.v1.Frontend/WatchTicket", GAME).stream(),
    rule("/matchwright.v1.Frontend/AcceptMatch", GAME),
    rule("/matchwright.v1.Frontend/DeclineMatch", GAME),
    rule("/matchwright.v1.Frontend/Heartbeat", GAME),
    rule("/matchwright.v1.Frontend/CancelTicket", GAME),
    rule("/matchwright.v1.Frontend/CountTickets", GAME).or_support(),
    rule("/matchwright.v1.Frontend/GetPlayer", GAME).or_support(),
    rule("/matchwright.v1.Frontend/CreateMatch", GAME),
    rule("/matchwright.v1.Frontend/GetMatch", GAME).or_support(),
    rule("/matchwright.v1.Bulk/CreateTickets", GAME).by_item("tickets"),
    rule("/matchwright.v1.Bulk/CancelTickets", GAME),
    rule("/matchwright.v1.Bulk/GetTickets", GAME).or_support(),
    rule("/matchwright.v1.Bulk/WatchQueue", GAME).stream(),
    rule("/matchwright.v1.Backfills/OpenBackfill", GAME),
    rule("/matchwright.v1.Backfills/GetBackfill", GAME).or_support(),
    rule("/matchwright.v1.Backfills/CloseBackfill", GAME),
    rule("/matchwright.v1.History/ReportResult", GAME),
    rule("/matchwright.v1.History/VoidMatch", GAME),
    rule("/matchwright.v1.History/GetResult", GAME).or_support(),
    rule("/matchwright.v1.History/GetRating", GAME).or_support(),
    rule("/matchwright.v1.History/ImportRatings", GAME),
    rule("/matchwright.v1.History/ExportRatings", GAME).or_support(),
    rule("/matchwright.v1.History/ListRatings", GAME).or_support(),
    rule("/matchwright.v1.History/AmendResult", GAME),
    rule("/matchwright.v1.History/AdjustRating", GAME),
    rule("/matchwright.v1.History/StartSeason", GAME),
    rule("/matchwright.v1.History/BanPlayer", GAME),
    rule("/matchwright.v1.History/LiftBan", GAME),
    rule("/matchwright.v1.History/GetPlayerHistory", GAME).or_support(),
    rule("/matchwright.v1.History/GetTicketTrail", GAME).or_support(),
    rule("/matchwright.v1.History/ErasePlayer", GAME),
    rule("/matchwright.v1.History/GetServiceLevels", GAME.and(KeyRole::Deploy)).or_support(),
    rule("/matchwright.v1.Traffic/ExportTraffic", GAME.and(KeyRole::Deploy)).stream(),
    rule("/openmatch.QueryService/QueryTickets", DIRECTOR).stream(),
    rule("/openmatch.QueryService/QueryTicketIds", DIRECTOR).stream(),
    rule("/openmatch.QueryService/QueryBackfills", DIRECTOR).stream(),
    rule("/openmatch.BackendService/FetchMatches", DIRECTOR).stream(),
    rule("/openmatch.BackendService/AssignTickets", DIRECTOR).by_item("assignments"),
    rule("/openmatch.BackendService/ReleaseTickets", DIRECTOR),
    rule("/openmatch.BackendService/ReleaseAllTickets", DIRECTOR),
    rule("/matchwright.v1.Backend/ListQueues", DIRECTOR.and(KeyRole::Deploy)),
    rule("/matchwright.v1.Backend/Poll", DIRECTOR).stream(),
    rule("/matchwright.v1.Backend/Confirm", DIRECTOR),
    rule("/matchwright.v1.Backend/Renew", DIRECTOR),
    rule("/matchwright.v1.Backend/Assign", DIRECTOR).by_item("assignments"),
    rule("/matchwright.v1.Backend/Release", DIRECTOR),
    rule("/matchwright.v1.Backend/ReportRegions", DIRECTOR),
    rule("/matchwright.v1.Registry/PushFunction", DEPLOY).upload(),
    rule("/matchwright.v1.Registry/ListFunctions", DEPLOY),
    rule("/matchwright.v1.Registry/GetFunction", DEPLOY),
    rule("/matchwright.v1.Registry/RollBackFunction", DEPLOY),
    rule("/matchwright.v1.Registry/DeleteFunction", DEPLOY),
    rule("/matchwright.v1.Registry/GetFunctionLogs", DEPLOY),
    rule("/matchwright.v1.Registry/FetchModule", DEPLOY).stream(),
    rule("/matchwright.v1.Registry/ApplyQueue", DEPLOY),
    rule("/matchwright.v1.Registry/DescribeQueues", DEPLOY).or_support(),
    rule("/matchwright.v1.Registry/GetQueue", DEPLOY).or_support(),
    rule("/matchwright.v1.Registry/RollBackQueue", DEPLOY),
    rule("/matchwright.v1.Registry/PauseQueue", DEPLOY),
    rule("/matchwright.v1.Registry/ResumeQueue", DEPLOY),
    rule("/matchwright.v1.Registry/DeleteQueue", DEPLOY),
    rule("/matchwright.v1.Registry/GetShadow", DEPLOY),
    rule("/matchwright.v1.Registry/GetExperiment", DEPLOY).or_support(),
    rule("/matchwright.v1.Registry/ListRecordings", DEPLOY),
    rule("/matchwright.v1.Registry/FetchRecording", DEPLOY).stream(),
    rule("/matchwright.v1.Registry/ExplainTicket", DEPLOY).or_support(),
    rule("/matchwright.v1.Registry/ExplainMatch", DEPLOY).or_support(),
    rule("/matchwright.v1.Registry/ListAuditEvents", DEPLOY),
    rule("/matchwright.v1.Console/GetOverview", DEPLOY).or_support(),
    rule("/matchwright.v1.Console/GetQueueLoad", DEPLOY).or_support(),
    rule("/matchwright.v1.Console/ListRecentMatches", DEPLOY).or_support(),
    rule("/matchwright.v1.Console/GetUsage", DEPLOY),
    rule("/matchwright.v1.Staff/FindPlayer", GAME.and(KeyRole::Deploy)).or_support(),
    rule("/matchwright.v1.Staff/GetPlayerHistory", GAME).or_support(),
    rule("/matchwright.v1.Staff/GetOutcome", GAME).or_support(),
    rule("/matchwright.v1.Staff/ListLadders", GAME).or_support(),
    rule("/matchwright.v1.Staff/ListRatings", GAME).or_support(),
    rule("/matchwright.v1.Staff/AmendResult", GAME),
    rule("/matchwright.v1.Staff/AdjustRating", GAME),
    rule("/matchwright.v1.Staff/BanPlayer", GAME),
    rule("/matchwright.v1.Staff/LiftBan", GAME),
    rule("/matchwright.v1.Tokens/CreateTicketToken", GAME),
    rule("/matchwright.v1.Tokens/CreateMatchToken", GAME),
    rule("/matchwright.v1.Tenants/ListTenants", Roles::ALL).reaching(Reach::Key),
    rule("/matchwright.v1.Operator/PurgeTenant", DEPLOY).reaching(Reach::Operator),
    rule("/matchwright.v1.Operator/ListPurges", DEPLOY).reaching(Reach::Operator),
];

const fn rule(path: &'static str, roles: Roles) -> Rule {
    Rule { path, roles, reach: Reach::Tenant, is_stream: false, is_upload: false, items: None }
}

const fn public(path: &'static str) -> Rule {
    rule(path, Roles::ALL).reaching(Reach::Public)
}

impl Rule {
    /// The rule for a gRPC path.
    pub fn of(path: &str) -> Option<&'static Self> {
        static BY_PATH: LazyLock<HashMap<&str, &Rule>> =
            LazyLock::new(|| RULES.iter().map(|rule| (rule.path, rule)).collect());
        BY_PATH.get(path).copied()
    }

    pub fn all() -> &'static [Self] {
        RULES
    }

    /// As in `GetTicket`.
    pub fn method(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Only for a method that changes nothing, and gives no token, lease or module.
    const fn or_support(self) -> Self {
        Self { roles: self.roles.and(KeyRole::Support), ..self }
    }

    const fn stream(self) -> Self {
        Self { is_stream: true, ..self }
    }

    const fn upload(self) -> Self {
        Self { is_upload: true, ..self.stream() }
    }

    const fn by_item(self, list: &'static str) -> Self {
        Self { items: Some(list), ..self }
    }

    const fn reaching(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }
}
