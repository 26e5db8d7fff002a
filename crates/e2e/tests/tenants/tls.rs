//! TLS into the servers and out of them.

use std::{fs, net::SocketAddr, path::Path};

use matchwright_config::Config;
use matchwright_history::Database;
use matchwright_proto::openmatch::function_config::Type;
use matchwright_testkit::{Authority, Identity, PostgresServer, RedisGuard};
use tokio::{net::TcpStream, process::Command};

use crate::{mock::Mock, rig::*};

const HOST: &str = "127.0.0.1";

fn serving(identity: &Identity, callers: &Authority) -> String {
    let (Identity { certificate, key }, ca) = (identity, callers.file());
    format!("tls.certificate = {certificate:?}\ntls.key = {key:?}\ntls.client_ca = {ca:?}\n")
}

fn calling(trusted: &Authority, issuer: &Authority) -> String {
    let (Identity { certificate, key }, ca) = (issuer.issue(&["caller"]), trusted.file());
    format!("tls.ca = {ca:?}\ntls.client_certificate = {certificate:?}\ntls.client_key = {key:?}\n")
}

/// Each has connections of its own.
fn browser(trusted: &Authority, identity: Option<Identity>) -> reqwest::Client {
    let read = |file: &Path| fs::read(file).unwrap();
    let roots = reqwest::Certificate::from_pem_bundle(&read(&trusted.file())).unwrap();
    let builder = reqwest::Client::builder().no_proxy().tls_certs_only(roots);
    let builder = identity.into_iter().fold(builder, |builder, files| {
        let pem = [read(&files.certificate), read(&files.key)].concat();
        builder.identity(reqwest::Identity::from_pem(&pem).unwrap())
    });
    builder.build().unwrap()
}

async fn is_answered(browser: &reqwest::Client, port: SocketAddr) -> bool {
    browser.get(format!("https://{port}/healthz")).send().await.is_ok()
}

/// Plays one match over HTTPS, and gives the first ticket once it is assigned.
async fn play(browser: &reqwest::Client, frontend: SocketAddr) -> Value {
    let call = async |request: reqwest::RequestBuilder| -> Value {
        request.bearer_auth(key("red", "game")).send().await.unwrap().json().await.unwrap()
    };
    let tickets = format!("https://{frontend}/v1/tickets");
    let first = call(browser.post(&tickets).json(&player("duel", "ann", 1500.0))).await;
    call(browser.post(&tickets).json(&player("duel", "bob", 1500.0))).await;
    let url = format!("{tickets}/{}", first["id"].as_str().unwrap_or_else(|| panic!("{first}")));
    let assigned =
        async || Some(call(browser.get(&url)).await).filter(|it| it["state"] == "ASSIGNED");
    eventually("an assignment", assigned).await
}

#[tokio::test]
async fn every_port_takes_only_tls_from_known_callers_and_renews_its_certificate() {
    let (ours, other) = (Authority::named("ours"), Authority::named("other"));
    let (identity, file) = (ours.issue(&[HOST]), ours.file().with_file_name("serve.toml"));
    fs::write(&file, config_text(&(serving(&identity, &ours) + "queues.duel.tick = '20ms'")))
        .unwrap();
    let serve = Process::start("matchwright serve", &["--config", file.to_str().unwrap()]);
    let (frontend, backend) = (serve.ports("frontend").await, serve.ports("backend").await);
    let known = |trusted| browser(trusted, Some(ours.issue(&["caller"])));

    let mut silent = Vec::new();
    for ports in [frontend, backend, serve.ports("query").await] {
        for port in [ports.grpc, ports.http] {
            silent.push(TcpStream::connect(port).await.unwrap());
            assert!(is_answered(&known(&ours), port).await);
            let unanswered = silent.last().unwrap().try_read(&mut [0]).unwrap_err();
            assert_eq!(unanswered.kind(), std::io::ErrorKind::WouldBlock, "it was waited for");
            assert!(!is_answered(&known(&other), port).await);
            assert!(!is_answered(&browser(&ours, None), port).await);
            assert!(!is_answered(&browser(&ours, Some(other.issue(&["caller"]))), port).await);
            let plain = known(&ours).get(format!("http://{port}/healthz")).send().await.unwrap();
            assert!(plain.text().await.unwrap().contains("This port speaks TLS"));
        }
    }
    // Its own director has no certificate to show.
    let open = known(&ours);
    play(&open, frontend.http).await;

    let list_queues = async |trusted: &Authority| {
        let (caller, url) = (ours.issue(&["caller"]), format!("https://{}", backend.grpc));
        let mut command = Command::new(binary("matchwright"));
        command.args(["queue", "list", "--backend", &url, "--ca"]).arg(trusted.file());
        command.env("MW_KEY", key("red", "deploy"));
        command.env("MATCHWRIGHT_TLS__CLIENT_CERTIFICATE", caller.certificate);
        let output = command.env("MATCHWRIGHT_TLS__CLIENT_KEY", caller.key).output().await.unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let (listed, refused) = (list_queues(&ours).await, list_queues(&other).await);
    assert!(listed.contains("buckets") && refused.contains("UnknownIssuer"), "{listed}{refused}");
    assert!(refused.contains("with --ca FILE"), "{refused}");

    // Halfway through a renewal the two files do not match.
    let renewed = other.issue(&[HOST]);
    fs::copy(&renewed.certificate, &identity.certificate).unwrap();
    let still_serving = async {
        loop {
            assert!(is_answered(&known(&ours), frontend.http).await);
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    };
    tokio::select! {
        _ = serve.logged(&["keeping the earlier certificates", "is not the key of"]) => {}
        () = still_serving => {}
    }
    fs::copy(&renewed.key, &identity.key).unwrap();
    let is_renewed = async || is_answered(&known(&other), frontend.http).await.then_some(());
    eventually("the new certificate", is_renewed).await;
    assert!(is_answered(&open, frontend.http).await, "an open connection goes on");
}

#[tokio::test]
async fn functions_and_evaluators_are_called_only_if_their_certificate_is_good() {
    let (ours, other) = (Authority::named("ours"), Authority::named("other"));
    let [good, untrusted, misnamed] =
        [ours.issue(&[HOST]), other.issue(&[HOST]), ours.issue(&["elsewhere"])]
            .map(|identity| Mock::with_tls(&identity, &ours));
    let hosts = [&good, &untrusted, &misnamed].map(|mock| format!("https://{HOST}:{}", mock.port));
    for (kind, scheme) in [(Type::Grpc, "grpcs"), (Type::Rest, "https")] {
        let config = format!(
            "{}backend.allowed_hosts = {hosts:?}\nbackend.evaluator = '{scheme}://{HOST}:{}'",
            calling(&ours, &ours),
            good.port
        );
        let site = Site::undirected(Backing::Memory, &config).await;
        let fetch = async |mock: &Mock| {
            let request = site.caller("red", "director").request(mock.as_function(HOST, kind));
            site.clients.fetch(request).await.1
        };
        good.take_calls();
        fetch(&good).await.unwrap();
        let paths = String::from_iter(good.take_calls().iter().map(|call| call.0.to_lowercase()));
        assert!(paths.contains("matchfunction") && paths.contains("evaluator"), "{paths}");

        for (mock, cause) in [(&untrusted, "UnknownIssuer"), (&misnamed, "not valid for name")] {
            let refusal = fetch(mock).await.unwrap_err();
            assert!(refusal.message().contains(cause), "{refusal}");
            assert_eq!(mock.take_calls(), []);
        }
    }
}

#[tokio::test]
#[ignore = "needs redis-server and PostgreSQL"]
async fn a_match_is_made_with_tls_on_every_link() {
    let (ours, other) = (Authority::named("ours"), Authority::named("other"));
    let redis = RedisServer::guarded(RedisGuard { password: Some("hunter2"), tls: Some(&ours) });
    let postgres = PostgresServer::with_tls(&ours.issue(&[HOST]));
    let fleet = Mock::with_tls(&ours.issue(&[HOST]), &ours);
    let links = format!(
        "redis = '{}'\nhistory.url = '{}?sslmode=verify-full'\nqueues.duel.allocator = 'fleet'\n\
         allocators.fleet = {{ kind = 'webhook', url = 'https://{HOST}:{}/allocate' }}\n",
        redis.url(),
        postgres.url(),
        fleet.port
    );
    let config = serving(&ours.issue(&[HOST]), &ours) + &calling(&ours, &ours) + &links;
    let mut site = Site::undirected(Backing::Memory, &config).await;
    site.config.director.backend.tls = true;
    site.direct("operator");

    let browser = browser(&ours, Some(ours.issue(&["caller"])));
    let ticket = play(&browser, site.clients.frontend_ports.http).await;
    assert_eq!(ticket["assignment"]["connection"], "server:7777");
    assert_eq!(redis.command::<u32>(&["HLEN", "mw:1:{red}:tickets"]), 2);
    Database::open(&site.config, "red").await.unwrap().ping().await.unwrap();

    let distrustful = Config::from_toml(&(calling(&other, &ours) + &links)).unwrap();
    let pinged = async { Database::open(&distrustful, "red").await?.ping().await };
    let refusal = pinged.await.unwrap_err().to_string();
    assert!(refusal.contains("UnknownIssuer"), "{refusal}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_system_s_authorities_count_for_the_database_only_where_no_other_is_named() {
    let (public, private) = (Authority::named("public"), Authority::named("private"));
    let server = PostgresServer::with_tls(&public.issue(&[HOST]));
    let config = private.file().with_file_name("matchwright.toml");
    let complaint = async |parameters: &str| {
        let mut show = Command::new(matchwright_testkit::binary("matchwright"));
        show.args(["ratings", "show", "ann", "--config"]).arg(&config);
        fs::write(&config, format!("history.url = '{}?{parameters}'", server.url())).unwrap();
        let shown = show.env("SSL_CERT_FILE", public.file()).output().await.unwrap();
        (!shown.status.success()).then(|| String::from_utf8(shown.stderr).unwrap())
    };
    for parameters in ["sslmode=verify-full", "sslrootcert=system"] {
        assert_eq!(complaint(parameters).await, None, "{parameters}");
    }
    for mode in ["require", "verify-ca", "verify-full"] {
        let parameters = format!("sslmode={mode}&sslrootcert={}", private.file().display());
        assert!(complaint(&parameters).await.unwrap().contains("UnknownIssuer"), "{mode}");
    }
}
