package wsbridge

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/panemux/panemux/internal/service"
)

var (
	sessionsDesc    = prometheus.NewDesc("panemux_sessions", "Sessions, by state.", []string{"state"}, nil)
	viewersDesc     = prometheus.NewDesc("panemux_viewers", "Viewers attached to sessions, by door.", []string{"door"}, nil)
	hostsDesc       = prometheus.NewDesc("panemux_hosts", "Hosts of this hub, by state.", []string{"state"}, nil)
	connectionsDesc = prometheus.NewDesc("panemux_http_connections",
		"Open HTTP connections: admitted ones are serving a logged-in request or WebSocket.", []string{"state"}, nil)
)

// metrics reads its gauges from their sources at each scrape, so that they cannot drift.
type metrics struct {
	service     *service.Service
	connections *connections
	refusals    *prometheus.CounterVec
	handler     http.Handler
}

func newMetrics(sv *service.Service, conns *connections) *metrics {
	m := &metrics{service: sv, connections: conns}
	m.refusals = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "panemux_http_refusals_total",
		Help: "HTTP requests and connections refused, by reason.",
	}, []string{"reason"})
	// A series that starts at zero shows its first increase.
	for _, reason := range []string{"no_credential", "wrong_credential", "throttled", "permission", "origin", "host", "busy", "cut_off"} {
		m.refusals.WithLabelValues(reason)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.refusals, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for _, measure := range sv.Measures {
		if strings.HasSuffix(measure.Name, "_total") {
			registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: measure.Name, Help: measure.Help}, measure.Read))
		} else {
			registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: measure.Name, Help: measure.Help}, measure.Read))
		}
	}
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return m
}

func (m *metrics) refused(reason string) { m.refusals.WithLabelValues(reason).Inc() }

// Describe implements [prometheus.Collector].
func (m *metrics) Describe(ch chan<- *prometheus.Desc) { prometheus.DescribeByCollect(m, ch) }

// Collect implements [prometheus.Collector].
func (m *metrics) Collect(ch chan<- prometheus.Metric) {
	states, doors := m.service.Census()
	waiting, admitted := m.connections.counts()
	for desc, counts := range map[*prometheus.Desc]map[string]int{
		sessionsDesc:    states,
		viewersDesc:     doors,
		hostsDesc:       m.service.Roster.Census(),
		connectionsDesc: {"waiting": waiting, "admitted": admitted},
	} {
		for label, n := range counts {
			ch <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(n), label)
		}
	}
}

func (s *Server) serveMetrics(w http.ResponseWriter, r *request) {
	s.metrics.handler.ServeHTTP(w, r.Request)
}
