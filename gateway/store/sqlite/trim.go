package sqlite

import "github.com/airlock/airlock/gateway"

// trim leaves the pages that it frees in the file, for later rows to use.
func (s *Store) trim(change gateway.Change) error {
	for _, req := range change.Forget {
		if _, err := s.exec("DELETE FROM requests WHERE id = ?", req.ID); err != nil {
			return err
		}
		if _, err := s.exec("DELETE FROM history WHERE resolved_at = ? AND id = ?", req.ResolvedAt.UnixNano(), req.ID); err != nil {
			return err
		}
	}
	if change.DropThrough == 0 {
		return nil
	}
	_, err := s.exec("DELETE FROM audit WHERE seq <= ?", change.DropThrough)
	return err
}
