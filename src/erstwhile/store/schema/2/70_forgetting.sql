-- So that forgetting a scope, or a record, reads no other scope's rows.
CREATE INDEX queries_by_scope ON queries (scope, at);
CREATE INDEX surfaced_by_item ON surfaced (item);
CREATE INDEX session_marks_by_scope ON session_marks (scope);
CREATE INDEX session_marks_by_mark ON session_marks (mark);
CREATE INDEX inheritances_by_scope ON inheritances (scope);
