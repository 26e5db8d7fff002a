//! Requests that other sites' pages can make a browser send.

use matchwright_config::{Config, Secret};
use matchwright_proto::openmatch::{self as om, frontend_service_client::FrontendServiceClient};
use tonic::{Code, Request};

use crate::stand_in::Rig;

const CALL: &str = "POST /v1/tickets";
const OTHER_NAME: (&str, &str) = ("host", "other.example");
const OTHER_PAGE: (&str, &str) = ("origin", "https://other.example");

fn start(toml: &str) -> Rig {
    Rig::with(&Config::from_toml(toml).unwrap().on_free_ports()).unwrap()
}

async fn status(rig: &Rig, line: &str, headers: &[(&str, &str)]) -> u16 {
    let request =
        headers.iter().fold(rig.request(line), |it, (name, text)| it.header(*name, *text));
    let response = request.send().await.unwrap();
    let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
    assert_eq!(text.contains("host_names"), status == 403, "{text}");
    status
}

#[tokio::test]
async fn without_keys_other_names_and_pages_are_refused() {
    let rig = start("host_names = ['mm.example']");
    for line in [CALL, "GET /v1/frontendservice/tickets/t", "GET /readyz", "GET /openapi.json"] {
        assert_eq!(status(&rig, line, &[]).await, 200, "{line}");
        assert_eq!(status(&rig, line, &[("host", "mm.example:8080")]).await, 200, "{line}");
        assert_eq!(status(&rig, line, &[OTHER_NAME]).await, 403, "{line}");
    }
    assert_eq!(status(&rig, CALL, &[OTHER_PAGE]).await, 403);
    assert_eq!(status(&rig, "GET /openapi.json", &[("sec-fetch-site", "cross-site")]).await, 200);
    // Neither is a key here, though such a server passes over them.
    for bearer in ["Bearer made-up", "Basic YTpi"] {
        assert_eq!(status(&rig, CALL, &[OTHER_NAME, ("authorization", bearer)]).await, 403);
    }
}

#[tokio::test]
async fn a_key_serves_under_any_name() {
    let keys =
        format!("tenants.red.keys = [{{ hash = '{}', role = 'game' }}]", Secret::new("k").hash());
    for (more, keyless, probe) in [("", 401, 200), ("auth.anonymous_tenant = 'red'", 403, 403)] {
        let rig = start(&format!("{keys}\n{more}"));
        assert_eq!(status(&rig, CALL, &[OTHER_NAME, ("authorization", "Bearer k")]).await, 200);
        assert_eq!(status(&rig, CALL, &[OTHER_NAME]).await, keyless);
        assert_eq!(status(&rig, "GET /readyz", &[OTHER_NAME]).await, probe);
    }
}

#[tokio::test]
async fn grpc_refuses_a_page_and_takes_any_authority_from_other_clients() {
    let rig = Rig::start();
    let named = "http://om-frontend:50504".parse().unwrap();
    let address = format!("http://{}", rig.server.grpc_addr());
    let renamed =
        tonic::transport::Channel::from_shared(address).unwrap().origin(named).connect_lazy();
    let get = || Request::new(om::GetTicketRequest { ticket_id: "t".into() });
    FrontendServiceClient::new(renamed.clone()).get_ticket(get()).await.unwrap();

    for (channel, (name, text)) in
        [(rig.channel(), OTHER_PAGE), (renamed, ("sec-fetch-site", "same-origin"))]
    {
        let mut request = get();
        request.metadata_mut().insert(name, text.parse().unwrap());
        let refusal = FrontendServiceClient::new(channel).get_ticket(request).await.unwrap_err();
        assert_eq!(refusal.code(), Code::PermissionDenied);
    }
}
