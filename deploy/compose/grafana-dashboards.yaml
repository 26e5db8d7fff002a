apiVersion: 1
providers:
  - name: Matchwright
    type: file
    options:
      path: /etc/grafana/dashboards
