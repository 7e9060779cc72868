package wsbridge

import "net/http"

func (s *Server) serveMCP(w http.ResponseWriter, r *request) { s.mcp.Answer(w, r.Request, r.caller) }
