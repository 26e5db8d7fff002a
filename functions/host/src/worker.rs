//! Compiles in a child process. A compile cannot be interrupted, and a small module can be written
//! to need any amount of time and memory, so only a process that can be ended holds it to a limit.
//!
//! The child is this same program. It reads a module's length and bytes, and writes one of the
//! tags below and then the compiled code or an error.

use std::{
    env,
    io::{self, Read, Write},
    path::PathBuf,
    process::{self, Command, Stdio},
    sync::{OnceLock, mpsc},
    thread,
    time::Duration,
};

use wasmtime::{Engine, component::Component};

use crate::{LoadError, component::as_component, engine, error::describe};

const FLAG: &str = "--compile-worker";

const COMPILED: u8 = b'c';
const MISMATCH: u8 = b'm';
const INVALID: u8 = b'i';

/// Set once this program is known to answer to [`FLAG`].
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// What one compile may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CompileLimits {
    /// Wall time.
    pub time: Duration,
    /// Enforced on Linux only.
    pub memory_bytes: u64,
}

/// Call this first in `main`. In a worker it compiles and exits. Otherwise it returns, and
/// [`Host::load_untrusted`](crate::Host::load_untrusted) may then start this program as one.
pub fn serve_as_compile_worker() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == FLAG) {
        let memory_bytes = arguments.next().and_then(|given| given.to_str()?.parse().ok());
        let worked = memory_bytes.map(work);
        process::exit(if matches!(worked, Some(Ok(()))) { 0 } else { 1 });
    }
    // On Linux, the very file that is running, even after an upgrade has replaced it.
    let running = Some(PathBuf::from("/proc/self/exe")).filter(|path| path.exists());
    if let Some(program) = running.or_else(|| env::current_exe().ok()) {
        _ = PROGRAM.set(program);
    }
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn work(memory_bytes: u64) -> io::Result<()> {
    let mut length = [0; 4];
    io::stdin().read_exact(&mut length)?;
    let mut wasm = vec![0; u32::from_le_bytes(length) as usize];
    io::stdin().read_exact(&mut wasm)?;
    // The server keeps the pipe open, so its end means that the server has gone.
    thread::spawn(|| {
        _ = io::stdin().read(&mut [0]);
        process::exit(1);
    });
    #[cfg(target_os = "linux")]
    restrain(memory_bytes)?;
    let threads = thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
    rayon_core::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global()
        .map_err(io::Error::other)?;

    let engine = Engine::new(&engine::config()).map_err(io::Error::other)?;
    let (tag, answer) = match as_component(&wasm).map(|wasm| engine.precompile_component(&wasm)) {
        Ok(Ok(code)) => (COMPILED, code),
        Ok(Err(error)) => (INVALID, describe(error).into()),
        Err(problem) => (MISMATCH, problem.into()),
    };
    let mut output = io::stdout().lock();
    output.write_all(&[tag])?;
    output.write_all(&answer)?;
    output.flush()
}

#[cfg(target_os = "linux")]
fn restrain(memory_bytes: u64) -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, nice, setrlimit};

    // About a third of the usual share of a busy core.
    _ = nice(5);
    // If memory runs out before the limit is reached, this process goes and the server stays.
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let only = |bytes| Rlimit { current: Some(bytes), maximum: Some(bytes) };
    let inherited = getrlimit(Resource::Data).current.unwrap_or(u64::MAX);
    setrlimit(Resource::Core, only(0))?;
    Ok(setrlimit(Resource::Data, only(memory_bytes.min(inherited)))?)
}

/// `None` in a program that cannot be a worker.
pub(crate) fn compile(
    engine: &Engine,
    wasm: &[u8],
    limits: CompileLimits,
) -> Option<Result<Component, LoadError>> {
    let mut worker = Command::new(PROGRAM.get()?);
    worker.args([FLAG, &limits.memory_bytes.to_string()]);
    // Otherwise the allocator starts with a gigabyte, which the limit would count as used.
    worker.env("MIMALLOC_ARENA_EAGER_COMMIT", "0");
    Some(ask(worker, wasm, limits).and_then(|answer| {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match answer.split_first() {
            Some((&COMPILED, code)) => {
                // SAFETY: wasmtime trusts these bytes to be its own output. They are: they came
                // from this same program, which ended well, through a pipe that nothing else has.
                #[allow(unsafe_code, reason = "compiled code cannot be loaded otherwise")]
                let loaded = unsafe { Component::deserialize(engine, code) };
                loaded.map_err(|error| LoadError::Invalid(describe(error)))
            }
            Some((&MISMATCH, problem)) => Err(LoadError::Mismatch(text(problem))),
            other => Err(LoadError::Invalid(text(other.map_or(&[][..], |(_, problem)| problem)))),
        }
    }))
}

/// All that a worker wrote, if it ended well and in time.
fn ask(mut worker: Command, wasm: &[u8], limits: CompileLimits) -> Result<Vec<u8>, LoadError> {
    let worker = worker.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = worker.spawn().map_err(|error| LoadError::NoCompiler(error.to_string()))?;
    let (mut input, mut output) =
        child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let (done, answer) = mpsc::channel();
    let (answer, status) = thread::scope(|scope| {
        scope.spawn(|| {
            let mut exchange = || {
                input.write_all(&(wasm.len() as u32).to_le_bytes())?;
                input.write_all(wasm)?;
                let mut answer = Vec::new();
                output.read_to_end(&mut answer).map(|_| answer)
            };
            _ = done.send(exchange());
        });
        let answer = answer.recv_timeout(limits.time);
        if !matches!(answer, Ok(Ok(_))) {
            _ = child.kill();
        }
        (answer, child.wait())
    });
    match (answer, status) {
        (Ok(Ok(answer)), Ok(status)) if status.success() => Ok(answer),
        (Err(_), _) => Err(LoadError::CompileTime { limit: limits.time }),
        _ => Err(LoadError::CompileMemory { limit: limits.memory_bytes }),
    }
}
