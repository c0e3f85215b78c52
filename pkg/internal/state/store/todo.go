package store

// Statuses of a Todo.
const (
	TodoPending    = "pending"
	TodoInProgress = "in_progress"
	TodoDone       = "done"
)

// Todo is an item of a session's list.
type Todo struct{ Text, Status string }

// SetTodos replaces a session's list.
func (s *Store) SetTodos(sessionID string, todos []Todo) error {
	return s.transact(func(db *conn) error {
		err := db.exec("DELETE FROM todo WHERE session_id = ?", sessionID)
		for at := 0; at < len(todos) && err == nil; at++ {
			err = db.exec("INSERT INTO todo VALUES (?, ?, ?, ?)", sessionID, at+1, todos[at].Text, todos[at].Status)
		}
		return err
	})
}

// OpenTodos returns the items that are not done, in order.
func (s *Store) OpenTodos(sessionID string) ([]Todo, error) {
	return list(s.database, func(row scanner) (t Todo, err error) {
		err = row.Scan(&t.Text, &t.Status)
		return t, err
	}, "SELECT text, status FROM todo WHERE session_id = ? AND status != 'done' ORDER BY position", sessionID)
}
