package host

import (
	"github.com/codepapr/codepapr/pkg/internal/work/project"
	"github.com/codepapr/codepapr/protocol"
)

const generationPage = 1_000

func showSurface(s *project.State, params protocol.SessionParams) (protocol.Surface, error) {
	found, err := s.Find(params)
	if err != nil {
		return protocol.Surface{}, err
	}
	return s.Runtime.Surface(found.SessionID)
}

func listSurfaces(s *project.State, params protocol.SurfaceListParams) (result protocol.SurfaceListResult, err error) {
	found, err := s.Find(params.SessionParams)
	if err != nil {
		return result, err
	}
	if result.Generations, err = s.Store.Generations(found.SessionID, params.From, generationPage+1); len(result.Generations) > generationPage {
		result.Generations, result.HasMore = result.Generations[:generationPage], true
	}
	if err == nil && len(result.Generations) == 0 && params.From == 0 {
		_, err = s.Runtime.Surface(found.SessionID) // says that there is no history
	}
	return result, err
}

func (c *connection) surfaceRequest(s *project.State, params protocol.SurfaceParams) (result protocol.SurfaceRequest, err error) {
	found, err := s.Find(params.SessionParams)
	if err == nil {
		result.Body, err = s.Runtime.NextRequest(found.SessionID, *c.caller, params.Options)
	}
	return result, err
}

func (c *connection) compact(s *project.State, params protocol.CompactParams) (func() (protocol.CompactResult, error), error) {
	return s.Compact(c.ctx, *c.caller, params)
}
