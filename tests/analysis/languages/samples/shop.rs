use std::process::Command;

async fn find(Query(search): Query<Search>, Path(id): Path<u32>) -> Html<String> {
    let name = &search.name;
    sqlx::query(&format!("SELECT * FROM users WHERE name = '{name}'")); // finding: CWE-89
    sqlx::query("SELECT * FROM users WHERE name = $1").bind(name);
    Command::new("sh").arg("-c").arg(format!("ping {}", name)).output(); // finding: CWE-78
    Command::new("ping").args(vec!["-c", name]).output();
    if let Ok(text) = std::fs::read_to_string(format!("files/{}", name)) { // finding: CWE-22
        reqwest::get(name).await; // finding: CWE-918
    }
    match name.as_str() {
        "home" | "about" => {}
        _ => return Html(format!("<p>{}</p>", id)),
    }
    Html(format!("<p>{}</p>", search.title)) // finding: CWE-79
}

pub fn seal(items: &[u8], index: usize) -> u8 {
    let digest = md5::compute(items); // finding: CWE-328
    let nonce = Nonce::from_slice(b"unique nonce"); // finding: CWE-329
    Client::builder().danger_accept_invalid_certs(true); // finding: CWE-295
    Permissions::from_mode(0o777); // finding: CWE-732
    unsafe { *items.get_unchecked(index) } // finding: CWE-125
}

async fn by_id(Path(id): Path<i64>) {
    sqlx::query(&format!("SELECT * FROM t WHERE id = {}", id));
}

async fn by_both(Path((id, name)): Path<(i64, String)>) {
    std::fs::read(format!("files/{name}")); // finding: CWE-22
}
