use std::time::Duration;

use redis::{
    AsyncConnectionConfig, ErrorKind, FromRedisValue, RedisError, RedisResult,
    aio::MultiplexedConnection,
};

use crate::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

/// Far above any healthy answer. A Redis that is paused or cut off is given up after this long.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(4);

/// A connection whose every wait is bounded and whose errors are the store's.
#[derive(Clone)]
pub(crate) struct Connection(MultiplexedConnection);

impl Connection {
    pub(crate) async fn open(client: &redis::Client) -> Result<Self, Error> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(None);
        let opened = client.get_multiplexed_async_connection_with_config(&config).await;
        opened.map(Self).map_err(|error| {
            let hint = match error.kind() {
                ErrorKind::Parse => "; something other than Redis answers at that address",
                _ => "",
            };
            Error::Unavailable(format!("cannot connect to Redis: {error}{hint}"))
        })
    }

    /// Sends a command that may itself block for `blocking`.
    pub(crate) async fn command<T: FromRedisValue>(
        &mut self,
        command: &redis::Cmd,
        blocking: Duration,
    ) -> Result<T, Error> {
        within(blocking + ANSWER_TIMEOUT, command.query_async(&mut self.0)).await
    }

    pub(crate) async fn script<T: FromRedisValue>(
        &mut self,
        call: &redis::ScriptInvocation<'_>,
    ) -> Result<T, Error> {
        within(ANSWER_TIMEOUT, call.invoke_async(&mut self.0)).await
    }
}

async fn within<T>(
    limit: Duration,
    answer: impl Future<Output = RedisResult<T>>,
) -> Result<T, Error> {
    match tokio::time::timeout(limit, answer).await {
        Ok(answer) => answer.map_err(classify),
        Err(_) => Err(Error::Unavailable(format!("Redis did not answer within {limit:?}"))),
    }
}

/// Loading, read-only, out of memory, busy and the like all pass, with time or an operator's help.
fn classify(error: RedisError) -> Error {
    match error.code() {
        Some("ERR" | "NOPERM" | "WRONGTYPE") => Error::Failed(format!("Redis: {error}")),
        _ => Error::Unavailable(format!("Redis: {error}")),
    }
}
