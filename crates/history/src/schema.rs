//! Migrations. sqlx's own runner takes no lock on SQLite, and processes may share a data folder.

use matchwright_model::Id;

use crate::{
    Error,
    sql::{Dialect, Session, sql},
};

/// The first is version 1. One that has been released never changes.
const MIGRATIONS: [&str; 2] = [
    include_str!("../migrations/0001_start.sql"),
    include_str!("../migrations/0002_live_game.sql"),
];

/// A release that knows this version can work with the newest. It is all that `schema_versions`
/// says, so that such a release still starts during an upgrade. `schema_additions` has the rest.
const OLDEST_THAT_WORKS: usize = 1;

/// Brings the schema up to date, in a session that has the database to itself. Gives the
/// database's identity.
pub(crate) async fn migrate(mut session: Session) -> Result<String, Error> {
    let outcome = async {
        apply_missing(&mut session).await?;
        identity(&mut session).await
    }
    .await;
    session.end(outcome).await.map_err(|error| match error {
        Error::Failed(cause) => Error::Misconfigured(format!(
            "cannot set up the history database: {cause}; it needs a database or schema of its \
             own, in which it may create tables"
        )),
        other => other,
    })
}

/// A random id that tells this database from all but its copies. It is the holder of a lease that
/// belongs to no tenant, which takes no newer schema, so earlier releases still open the database.
async fn identity(session: &mut Session) -> Result<String, Error> {
    let claim = sql!(
        "INSERT INTO leases (tenant, name, holder, end_time) VALUES ('', 'identity', ?, ?)
         ON CONFLICT (tenant, name) DO UPDATE SET holder = leases.holder RETURNING holder",
        Id::random().as_str(),
        i64::MAX,
    );
    Ok(session.row(claim).await?.map(|row| row.string("holder")).unwrap_or_default())
}

async fn newest(session: &mut Session, table: &str) -> Result<usize, Error> {
    let create = format!("CREATE TABLE IF NOT EXISTS {table} (version BIGINT PRIMARY KEY)");
    session.script(&create).await?;
    let row = session.row(sql!(format!("SELECT max(version) AS version FROM {table}"))).await?;
    Ok(row.and_then(|row| row.count("version")).unwrap_or(0) as usize)
}

async fn apply_missing(session: &mut Session) -> Result<(), Error> {
    let (own, quiet) = match session.dialect() {
        Dialect::Sqlite => ("--sqlite:", ""),
        Dialect::Postgres => ("--postgres:", "SET LOCAL client_min_messages = warning;"),
    };
    session.script(quiet).await?;
    let found = newest(session, "schema_versions").await?;
    let added = newest(session, "schema_additions").await?;
    if found > MIGRATIONS.len() {
        return Err(Error::Misconfigured(format!(
            "the history database has schema version {found}, and this Matchwright knows only up \
             to {}; upgrade Matchwright, or restore a backup from before the newer one ran",
            MIGRATIONS.len()
        )));
    }
    for (place, migration) in MIGRATIONS.iter().enumerate().skip(found.max(added)) {
        session.script(&migration.replace(own, "")).await?;
        let table = if place < OLDEST_THAT_WORKS { "schema_versions" } else { "schema_additions" };
        session.run(sql!(format!("INSERT INTO {table} VALUES (?)"), place + 1)).await?;
    }
    Ok(())
}
