//! Every config of docs/functions/recipes.md: in `fn run`, in `sim`, and live to a rated result.

use std::fs;

use futures::future::join_all;

use super::*;

/// Players with every wish that a recipe reads.
const CROWD: &str = r#"
duration = "2m"
warm_up = "1s"
arrivals.per_second = 1
players.party_sizes = [6, 2]
players.rating = { mean = 1500, sd = 100 }
players.attributes.roles = { choices = { tank = 1, damage = 2, support = 2 }, pick = [1, 2] }
players.attributes.sides = { choices = { hunter = 1, survivors = 4 }, pick = [1, 2], per_party = true }
players.attributes.map = { choices = { dust = 1, ice = 1, port = 1 }, pick = [1, 3], per_party = true }
players.attributes.fill = { chance = "98%", per_party = true }
players.attributes.newcomer = { chance = "20%" }
players.attributes.head_start = { number = [0, 10], per_party = true }
"#;

struct Recipe {
    queue: String,
    config: String,
}

/// A match as `fn run` and the API both tell of it.
struct Made {
    /// Each seat's player, without the queue's name before it, and role. A bot is `bot`.
    teams: Vec<Vec<(String, String)>>,
    properties: Value,
}

impl Made {
    fn read<'a>(teams: impl Iterator<Item = &'a Value>, id: &str, properties: &Value) -> Self {
        let seat = |seat: &Value| {
            let player = seat[id].as_str().and_then(|id| id.split_once("__"));
            let role = seat["properties"]["role"].as_str().unwrap_or_default();
            (player.map_or("bot", |(_, name)| name).into(), role.into())
        };
        let teams = teams.map(|team| team.as_array().unwrap().iter().map(seat).collect()).collect();
        Self { teams, properties: properties.clone() }
    }

    fn team_of(&self, player: &str) -> usize {
        self.teams.iter().position(|team| team.iter().any(|seat| seat.0 == player)).expect(player)
    }
}

impl Recipe {
    fn all() -> Vec<Self> {
        let page = fs::read_to_string(repository_file("docs/functions/recipes.md")).unwrap();
        let read = |rest: &str| {
            let config = rest.split("```").next().unwrap().to_owned();
            let queue = config.strip_prefix("[queues.").unwrap().split(']').next().unwrap().into();
            Self { queue, config }
        };
        page.split("```toml\n").skip(1).map(read).collect()
    }

    /// The tickets of one match, as their players' names and their attributes. Head starts stand in
    /// for the waits that a recipe needs.
    fn parties(&self) -> Vec<(Vec<String>, Value)> {
        let one = |names: &str, wishes| (names.split(' ').map(Into::into).collect(), wishes);
        let plain = |count| (0..count).map(|number| (vec![format!("p{number}")], json!({})));
        let (own, others) = match &*self.queue {
            "ranked" => {
                let avoids = json!({"roles": ["support"], "avoid": ["ranked__p0"]});
                (vec![one("ann", json!({"roles": ["tank"]})), one("bob", avoids)], 8)
            }
            "mixed" => (["ann", "bob"].map(|it| one(it, json!({"newcomer": true}))).into(), 4),
            "hunt" => {
                let duo = one("bob cy", json!({"sides": ["survivors"]}));
                (vec![duo, one("ann", json!({"sides": ["hunter"]}))], 2)
            }
            "royale" => (vec![one("ann bob", json!({"fill": false, "head_start": 180}))], 9),
            "playlist" => {
                let maps = [["ice", "port"], ["dust", "port"], ["port", "ice"], ["sea", "port"]];
                let ticket =
                    |(at, maps)| one(&format!("p{at}"), json!({"map": maps, "mode": "ctf"}));
                (maps.into_iter().enumerate().map(ticket).collect(), 0)
            }
            _ if self.function() == "duel" => (Vec::new(), 2),
            _ => (Vec::new(), 10),
        };
        own.into_iter().chain(plain(others)).collect()
    }

    fn check(&self, made: &Made) {
        let seat_of = |name| made.teams.concat().into_iter().find(|seat| seat.0 == name).unwrap();
        let sizes = Vec::from_iter(made.teams.iter().map(Vec::len));
        match &*self.queue {
            "ranked" => {
                assert_eq!([seat_of("ann").1, seat_of("bob").1], ["tank", "support"]);
                assert_ne!(made.team_of("bob"), made.team_of("p0"));
            }
            "mixed" => assert_ne!(made.team_of("ann"), made.team_of("bob")),
            "hunt" => {
                assert_eq!((sizes, seat_of("ann").1), (vec![1, 4], "hunter".into()));
                assert_eq!(made.properties["team_names"], json!(["hunter", "survivors"]));
            }
            "royale" => {
                let bots = made.teams.concat().iter().filter(|seat| seat.0 == "bot").count();
                assert_eq!((sizes.len(), sizes[made.team_of("ann")], bots), (8, 2, 19));
            }
            "playlist" => assert_eq!(made.properties, json!({"map": "port", "mode": "ctf"})),
            _ => assert!(sizes.len() >= 2 && sizes.iter().all(|&size| size == sizes[0])),
        }
    }

    fn function(&self) -> &str {
        self.config.split("function = \"").nth(1).unwrap().split('"').next().unwrap()
    }

    fn tickets(&self) -> Vec<Value> {
        let player =
            |name| json!({"id": format!("{}__{name}", self.queue), "attributes": {"rating": 1500}});
        let ticket = |(names, attributes): (Vec<_>, _)| {
            let players = Value::from_iter(names.into_iter().map(player));
            json!({"queue": self.queue, "players": players, "attributes": attributes})
        };
        self.parties().into_iter().map(ticket).collect()
    }

    /// The same tickets as a ticket file.
    fn table(&self) -> String {
        let columns = "roles[],avoid[],sides[],map[],mode,newcomer,fill,head_start";
        let mut table = format!("id,player,rating,{columns}\n");
        for (names, wishes) in self.parties() {
            let cell = |column: &str| match &wishes[column.trim_end_matches("[]")] {
                Value::Null => String::new(),
                given => given.to_string().replace(['"', '[', ']'], "").replace(',', "|"),
            };
            let cells = Vec::from_iter(columns.split(',').map(cell)).join(",");
            for name in &names {
                table += &format!("{},{}__{name},1500,{cells}\n", names[0], self.queue);
            }
        }
        table
    }

    async fn offline(&self, desk: &mut Desk) {
        let cache = format!("--set 'sandbox.cache_dir={}'", compiled_folder().display());
        let (queue, function) = (&self.queue, self.function());
        let (_, params) = self.config.split_once(&format!("[queues.{queue}.params]")).unwrap();
        desk.write("params.toml", params);
        desk.write("tickets.csv", self.table());
        let run =
            format!("matchwright fn run {function} --tickets tickets.csv --params params.toml");
        let found = &desk.json(&format!("{run} {cache}"), 0).await["matches"][0];
        let seats = found["seats"].as_array().unwrap();
        self.check(&Made::read(seats.iter(), "player", &found["properties"]));

        // Parties would only be given up by a duel.
        let crowd = if function == "duel" { CROWD.replace("[6, 2]", "[1]") } else { CROWD.into() };
        desk.write(
            "crowd.toml",
            format!("format = 1\nextends = 'queue.toml'\nqueue = '{queue}'{crowd}"),
        );
        desk.ok(&format!("matchwright sim crowd.toml --expect 'matched>70%' {cache}")).await;
    }

    async fn live(&self, live: &Deployment, desk: &mut Desk) {
        let queue = &self.queue;
        desk.ok(&format!("matchwright queue apply queue.toml && matchwright queue pause {queue}"))
            .await;
        let mut ids = Vec::new();
        for ticket in self.tickets() {
            let create = async || {
                let (status, created) = live.http("POST /v1/tickets", ticket.clone()).await;
                (status == 200).then(|| created["id"].as_str().unwrap().to_owned())
            };
            ids.push(eventually("the frontend to know the queue", create).await);
        }
        desk.ok(&format!("matchwright queue resume {queue}")).await;
        let id = assigned(live, &ids[0]).await["match"]["id"].as_str().unwrap().to_owned();
        let found = live.ok(&format!("GET /v1/matches/{id}"), NONE).await;
        let teams = found["teams"].as_array().unwrap().iter().map(|team| &team["players"]);
        let made = Made::read(teams, "id", &found["properties"]);
        self.check(&made);

        let ranks = Vec::from_iter(1..=made.teams.len());
        live.ok(&format!("POST /v1/matches/{id}/result"), json!({"ranks": ranks})).await;
        let rating = async |(player, role): &(String, String)| {
            let ladder = if role.is_empty() { queue.clone() } else { format!("{queue}.{role}") };
            let rated = live.ok(&format!("GET /v1/ratings/{ladder}/{queue}__{player}"), NONE).await;
            assert_eq!(rated["games"], 1, "{queue}");
            rated["rating"].as_f64().unwrap()
        };
        let first = rating(&made.teams[0][0]).await;
        let last = rating(&made.teams[ranks.len() - 1][0]).await;
        assert!(first > last + 10.0, "{queue}: {first} and {last}");
        if queue == "hunt" {
            assert!((first + last - 3000.0).abs() < 1e-6, "{first} and {last}");
        }
    }
}

#[tokio::test]
#[ignore = "needs the built binaries"]
async fn every_recipe_works_offline_and_live() {
    let live = Deployment::start(Backing::Memory, &[]).await.directed();
    let recipes = Recipe::all();
    assert!(recipes.len() >= 6);
    join_all(recipes.iter().map(async |recipe| {
        let mut desk = Desk::new();
        desk.use_backend(live.backend_ports.grpc).await;
        desk.write("queue.toml", &recipe.config);
        recipe.live(&live, &mut desk).await;
        recipe.offline(&mut desk).await;
    }))
    .await;
}
