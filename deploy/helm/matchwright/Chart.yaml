apiVersion: v2
name: matchwright
description: Matchmaking with WebAssembly match functions, which also speaks Open Match's API
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
