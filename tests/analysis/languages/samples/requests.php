<?php
function search(Request $request) {
    User::whereRaw("name = '" . $request->name . "'"); // finding: CWE-89
    readfile("avatars/" . $request->user()->id);
}
$id = filter_input(INPUT_GET, 'id', FILTER_VALIDATE_INT);
$pdo->query("SELECT * FROM t WHERE id = $id");
