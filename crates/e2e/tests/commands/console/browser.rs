//! One tab of headless Chromium, driven by the DevTools protocol over pipes.

use std::process::Stdio;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, ChildStdout, Command},
};

use super::*;

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--no-first-run",
    // Together these keep the browser itself off the network.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub(crate) struct Browser {
    child: Child,
    commands: ChildStdin,
    messages: BufReader<ChildStdout>,
    last_id: u64,
    session: Option<Value>,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    /// Runs `$CHROMIUM`, or else `chromium` from PATH.
    pub(crate) async fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        // Chromium wants its pipes as descriptors 3 and 4.
        let mut child = Command::new("sh")
            .args(["-c", r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 </dev/null >&2"#, "sh"])
            .args(FLAGS)
            .args(geteuid().is_root().then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        let mut browser = Self {
            commands: child.stdin.take().unwrap(),
            messages: BufReader::new(child.stdout.take().unwrap()),
            child,
            last_id: 0,
            session: None,
            events: Vec::new(),
            _profile: profile,
        };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"})).await;
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session =
            Some(browser.call("Target.attachToTarget", attach).await["sessionId"].take());
        for domain in ["Network", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({})).await;
        }
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true})).await;
        browser.resize(1280).await;
        browser
    }

    pub(crate) async fn call(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.exchange(method, params).await;
        assert_eq!(reply["error"], NONE, "{method}");
        reply["result"].take()
    }

    pub(crate) async fn open(&mut self, url: &str) {
        self.call("Page.navigate", json!({"url": url})).await;
    }

    pub(crate) async fn resize(&mut self, width: u32) {
        let window =
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", window).await;
    }

    /// `null` while the page is being replaced.
    pub(crate) async fn value(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.exchange("Runtime.evaluate", params).await;
        assert_eq!(reply["result"]["exceptionDetails"], NONE, "{expression}");
        reply["result"]["result"]["value"].take()
    }

    /// What a person would read, with each stretch of white space as one space.
    pub(crate) async fn text(&mut self) -> String {
        let text = self.value("document.body?.innerText").await;
        Vec::from_iter(text.as_str().unwrap_or_default().split_whitespace()).join(" ")
    }

    /// Waits until the page has all of `parts`, and gives its text.
    pub(crate) async fn shows(&mut self, parts: &[&str]) -> String {
        let mut last = String::new();
        eventually(&format!("{parts:?}"), async || {
            let text = self.text().await;
            if text != last {
                // Shown only if the test fails.
                eprintln!("the page says: {text}");
                last.clone_from(&text);
            }
            parts.iter().all(|part| text.contains(part)).then_some(text)
        })
        .await
    }

    /// Focuses the link or button that has this text, once there is one, and presses Enter.
    pub(crate) async fn choose(&mut self, text: &str) {
        let focus = format!(
            "[...document.querySelectorAll('a, button')].some((it) => \
               it.textContent === {} && (it.focus(), document.activeElement === it))",
            json!(text)
        );
        eventually(text, async || (self.value(&focus).await == true).then_some(())).await;
        self.press("Enter").await;
    }

    /// Into whatever has the focus, and then Enter.
    pub(crate) async fn enter(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text})).await;
        self.press("Enter").await;
    }

    /// Over whatever the focused field holds, and then Tab.
    pub(crate) async fn fill(&mut self, text: &str) {
        self.value("document.activeElement.select()").await;
        self.call("Input.insertText", json!({"text": text})).await;
        self.press("Tab").await;
    }

    /// Uses the console's search.
    pub(crate) async fn find(&mut self, id: &str) {
        self.press("/").await;
        self.enter(id).await;
    }

    /// Fails if the page, or any table or card in it, is wider than its place.
    pub(crate) async fn assert_fits(&mut self) {
        let too_wide = "[...document.querySelectorAll('html, nav, .scroller, .card')] \
            .filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.innerText)";
        assert_eq!(self.value(too_wide).await, json!([]));
    }

    pub(crate) async fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Enter" => (13, "\r"),
            "Tab" => (9, ""),
            character => (0, character),
        };
        for (kind, text) in [("keyDown", text), ("keyUp", "")] {
            let event =
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.call("Input.dispatchKeyEvent", event).await;
        }
    }

    /// The method and address of each request that the page has made or tried.
    pub(crate) fn requests(&self) -> Vec<String> {
        let sent = self.events.iter().filter(|it| it["method"] == "Network.requestWillBeSent");
        let line = |event: &Value| {
            ["method", "url"].map(|it| event["params"]["request"][it].as_str().unwrap()).join(" ")
        };
        sent.map(line).collect()
    }

    /// Uncaught errors, and whatever the page's policy has blocked.
    pub(crate) fn complaints(&self) -> Vec<&Value> {
        let is_complaint = |event: &&Value| match event["method"].as_str() {
            Some("Runtime.exceptionThrown") => true,
            Some("Log.entryAdded") => event["params"]["entry"]["source"] == "security",
            _ => false,
        };
        self.events.iter().filter(is_complaint).collect()
    }

    async fn exchange(&mut self, method: &str, params: Value) -> Value {
        const GONE: &str = "Chromium has ended; install it, or set CHROMIUM to its path";
        self.last_id += 1;
        let mut command = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        self.commands.write_all(format!("{command}\0").as_bytes()).await.expect(GONE);
        loop {
            let mut bytes = Vec::new();
            patiently(method, self.messages.read_until(0, &mut bytes)).await.unwrap();
            let message: Value =
                serde_json::from_slice(bytes.strip_suffix(b"\0").expect(GONE)).unwrap();
            if message["id"] == self.last_id {
                return message;
            }
            self.events.push(message);
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if let Some(leader) = self.child.id().and_then(|id| Pid::from_raw(id as i32)) {
            _ = kill_process_group(leader, Signal::KILL);
        }
    }
}
