"""The Helm chart, against a real Kubernetes API server that has no nodes."""

import base64
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from containers import Container
from processes import Failed, Servers, expect, free_port, output

CHART = Path(__file__).resolve().parents[1] / "helm/matchwright"

Object = dict[str, Any]


class Cluster:
    """Helm and kubectl are told of this one alone, whatever the user's own kubeconfig names."""

    def __init__(self, servers: Servers) -> None:
        folder, port, token = servers.folder, free_port(), secrets.token_hex()
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        servers.start(
            "etcd",
            "etcd",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )
        (folder / "tokens.csv").write_text(f"{token},checker,1,system:masters\n")
        output("openssl", "genrsa", "-out", folder / "accounts.key", "2048")
        servers.start(
            "kube-apiserver",
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            "--cert-dir=.",
            "--token-auth-file=tokens.csv",
            "--service-account-issuer=checker",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-cluster-ip-range=10.96.0.0/24",
        )
        server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "apiserver.crt"}
        context = {"cluster": "own", "user": "own", "namespace": "games"}
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "own", "cluster": server}],
            "users": [{"name": "own", "user": {"token": token}}],
            "contexts": [{"name": "own", "context": context}],
            "current-context": "own",
        }
        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.write_text(json.dumps(kubeconfig))
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder)}

        servers.wait_for("the API server", self.is_ready)
        self.run("kubectl", "create", "namespace", "games")
        policy = "pod-security.kubernetes.io/warn=restricted"
        self.run("kubectl", "label", "namespace", "games", policy)

    def run(self, program: str, *arguments: str | Path, given: str = "") -> str:
        own = f"--kubeconfig={self.kubeconfig}"
        return output(program, own, *arguments, given=given, env=self.env)

    def is_ready(self) -> bool:
        with suppress(Failed):
            return self.run("kubectl", "get", "--raw=/readyz") == "ok"
        return False

    def render(self, values: Object) -> str:
        file = self.kubeconfig.with_name("values.json")
        file.write_text(json.dumps(values))
        self.run("helm", "lint", "--strict", CHART, "--values", file)
        return self.run("helm", "template", "check", CHART, "--values", file)

    def admit(self, manifests: str) -> list[Object]:
        """The objects as the server would store them."""
        strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
        listed = self.run("kubectl", "apply", *strictly, "-ojson", "-f-", given=manifests)
        return list(json.loads(listed)["items"])


def of_kind(objects: list[Object], kind: str) -> dict[str, Object]:
    return {it["metadata"]["name"]: it for it in objects if it["kind"] == kind}


def check_selectors(objects: list[Object]) -> None:
    """The API server does not notice a Service or a budget that leads nowhere."""
    pods = [it["spec"]["template"] for it in of_kind(objects, "Deployment").values()]

    def ports_of_selected(name: str, selector: Object) -> dict[str, int]:
        selected = [it for it in pods if selector.items() <= it["metadata"]["labels"].items()]
        expect(len(selected) == 1, f"{name} selects the pods of {len(selected)} deployments")
        (container,) = selected[0]["spec"]["containers"]
        expect(name.endswith(container["name"]), f"{name} selects the {container['name']}")
        return {port["name"]: port["containerPort"] for port in container["ports"]}

    budgets = of_kind(objects, "PodDisruptionBudget")
    expect(len(budgets) == len(pods) == 4, "each of the four services needs a budget")
    for name, budget in budgets.items():
        ports_of_selected(name, budget["spec"]["selector"]["matchLabels"])
    for name, service in of_kind(objects, "Service").items():
        ports = ports_of_selected(name, service["spec"]["selector"])
        del ports["metrics"]
        served = {it["targetPort"]: it["port"] for it in service["spec"]["ports"]}
        expect(served == ports, f"{name} serves {served}, and its pods have {ports}")


def containers(objects: list[Object], others: dict[str, dict[str, str]]) -> Iterator[Container]:
    """What a kubelet would start. `others` are the Secrets that the chart does not make."""
    maps = {name: it["data"] for name, it in of_kind(objects, "ConfigMap").items()}
    secrets = others | {
        name: {key: base64.b64decode(value).decode() for key, value in it["data"].items()}
        for name, it in of_kind(objects, "Secret").items()
    }

    def value(variable: Object) -> str:
        if "value" in variable:
            return str(variable["value"])
        source = variable["valueFrom"]["secretKeyRef"]
        entries = secrets[source["name"]]
        return entries.get(source["key"], "") if source["optional"] else entries[source["key"]]

    def files(volume: Object) -> dict[str, str]:
        if "secret" not in volume:
            return maps[volume["configMap"]["name"]] if "configMap" in volume else {}
        entries, items = secrets[volume["secret"]["secretName"]], volume["secret"].get("items")
        return {item["path"]: entries[item["key"]] for item in items} if items else entries

    for deployment in of_kind(objects, "Deployment").values():
        pod = deployment["spec"]["template"]["spec"]
        (container,) = pod["containers"]
        volumes = {volume["name"]: files(volume) for volume in pod["volumes"]}
        yield Container(
            name=container["name"],
            command=container["command"],
            env={variable["name"]: value(variable) for variable in container["env"]},
            mounts={it["mountPath"]: volumes[it["name"]] for it in container["volumeMounts"]},
            probes=[container[it]["httpGet"]["path"] for it in ("livenessProbe", "readinessProbe")],
        )
