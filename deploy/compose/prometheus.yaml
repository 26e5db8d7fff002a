global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: matchwright
    dns_sd_configs:
      - names: [frontend, query, backend, director]
        type: A
        port: 9464
