# Prometheus alert rules for Understudy. They expect a scrape job named "understudy".
# None needs to wake anyone: without the daemon, jobs fall back to Hadoop's own speculator.
groups:
  - name: understudy
    rules:
      - alert: UnderstudyDown
        expr: up{job="understudy"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer, so its jobs are back with Hadoop's speculator."

      - alert: UnderstudyCannotReadResourceManager
        expr: understudy_resourcemanager_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: New jobs cannot link. Run `understudy doctor`.

      - alert: UnderstudyLeftPaused
        expr: understudy_mode{mode="paused"} == 1
        for: 6h
        labels: {severity: info}
        annotations:
          summary: The stop switch has been on for 6 hours. `understudy resume` turns it off.

      - alert: UnderstudyJobsCannotLink
        expr: understudy_jobs_without_understudy{cause="not-linked"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs load the plugin but have not reached this daemon. Run `understudy doctor`."

      - alert: UnderstudyRefusesLinks
        expr: increase(understudy_links_refused_total[10m]) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Links keep being turned away. The daemon's log gives the cause.

      - alert: UnderstudyBackupsMostlyLose
        expr: >
          increase(understudy_backups_lost_total{by="understudy"}[6h])
          > 3 * increase(understudy_backups_won_total{by="understudy"}[6h]) + 20
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over three quarters of backups are losing. The dashboard shows which jobs launch them.

      - alert: UnderstudySeesSlowNodes
        expr: understudy_slow_nodes > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} nodes are slowing the attempts that run there. The dashboard names them."
