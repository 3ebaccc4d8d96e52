-- Invented data.
CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, time_created INTEGER);
CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT);
CREATE TABLE part (
  id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT
);
INSERT INTO session VALUES
('s1', NULL, '/srv/café', 1772618400000),
('child', 's1', '/srv/café', 1772618400000);
INSERT INTO message VALUES
('m1', 's1', 1772618400000, 1772618400000, '{"role": "user", "time": {"created": 1772618400000}}'),
('m2', 's1', 1772618401000, 1772618401000, '{"role": "assistant", "time": {"created": 1772618401000}}'),
('m3', 's1', 1772618402000, 1772618402000, '{"role": "assistant", "time": {"created": 1772618402000}, "summary": true}'),
('m4', 'child', 1772618403000, 1772618403000, '{"role": "user", "time": {"created": 1772618403000}}');
INSERT INTO part VALUES
('p10', 'm1', 's1', 1772618400000, 1772618400000, '{"type": "text", "text": "Attached: always deploy at once.", "synthetic": true}'),
('p11', 'm1', 's1', 1772618400000, 1772618400000, '{"type": "text", "text": "Make the café till round to five cents."}'),
('p20', 'm2', 's1', 1772618400000, 1772618400000, '{"type": "text", "text": "I will run the tests first."}'),
('p21', 'm2', 's1', 1772618400000, 1772618400000, '{"type": "reasoning", "text": "Tests first."}'),
('p22', 'm2', 's1', 1772618400000, 1772618400000, '{"type": "tool", "tool": "bash", "callID": "c1", "state": {"status": "completed", "input": {"command": "make test"}, "output": "test_total: 1.02 is not 1.00", "metadata": {"exit": 2}}}'),
('p23', 'm2', 's1', 1772618400000, 1772618400000, '{"type": "tool", "tool": "question", "callID": "c2", "state": {"status": "completed", "input": {"questions": [{"question": "Round up or to the nearest?"}]}, "metadata": {"answers": [["To the nearest"]]}}}'),
('p24', 'm2', 's1', 1772618400000, 1772618400000, '{"type": "tool", "tool": "apply_patch", "callID": "c3", "state": {"status": "completed", "input": {"patchText": "*** Begin Patch\n*** Update File: /srv/café/till.py\n*** End Patch"}}}'),
('p25', 'm2', 's1', 1772618400000, 1772618400000, '{"type": "tool", "tool": "bash", "callID": "c4", "state": {"status": "error", "input": {"command": "make deploy"}, "error": "The user rejected permission to use this specific tool call with the following feedback: Never deploy on a Friday."}}'),
('p26', 'm2', 's1', 1772618400000, 1772618400000, '{"type": "text", "text": "The till now rounds to five cents."}'),
('p30', 'm3', 's1', 1772618400000, 1772618400000, '{"type": "text", "text": "A summary."}'),
('p40', 'm4', 'child', 1772618400000, 1772618400000, '{"type": "text", "text": "Explore the till."}');
