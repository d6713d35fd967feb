# Relays that wait to be allocated, one to a match. First:
#   kubectl create secret generic cuewire --from-literal=key=SECRET
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: cuewire-relay
spec:
  replicas: 4
  template:
    spec:
      ports:
        - name: sound
          portPolicy: Dynamic
          protocol: UDP
          containerPort: 7777
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      template:
        metadata:
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "9100"
        spec:
          # Longer than the drain.
          terminationGracePeriodSeconds: 1830
          containers:
            - name: relay
              image: cuewire-relay
              args:
                - --listen=0.0.0.0:7777
                - --http=0.0.0.0:9100
                - --agones
                - --drain=1800
                - --exit-when-empty=60
                - --max-peers=64
                - --culling
              env:
                - name: CUEWIRE_KEY
                  valueFrom:
                    secretKeyRef: { name: cuewire, key: key }
              resources:
                requests: { cpu: 150m, memory: 64Mi }
