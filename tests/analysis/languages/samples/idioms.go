package main

import "math/rand"

func run(w http.ResponseWriter, r *http.Request) {
	err := exec.CommandContext(r.Context(), r.FormValue("program")).Run() // finding: CWE-78
	http.Error(w, err.Error(), http.StatusInternalServerError)            // finding: CWE-209
	http.Error(w, err.Error(), http.StatusBadRequest)
}

func leave(w http.ResponseWriter, r *http.Request) {
	target := r.FormValue("next")
	if !allowed[target] {
		target = "/"
	}
	http.Redirect(w, r, target, 302)
}

func letter() byte {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789"
	return alphabet[rand.Intn(len(alphabet))] // finding: CWE-330
}

func search(w http.ResponseWriter, r *http.Request) {
	var q query
	if err := json.NewDecoder(r.Body).Decode(&q); err != nil {
		return
	}
	db.Query(fmt.Sprintf("SELECT id FROM users WHERE name = '%s'", q.Name)) // finding: CWE-89
}

func record(name string) error {
	if full {
		return fmt.Errorf("no room for %s", name)
	}
	return nil
}

func fetch(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("name")
	if err := record(name); err != nil {
		return
	}
	os.ReadFile("/srv/" + name) // finding: CWE-22
}

func two(w http.ResponseWriter, r *http.Request) {
	if !filepath.IsLocal(r.URL.Query().Get("from")) {
		return
	}
	os.Remove("/srv/" + r.URL.Query().Get("from"))
	os.Remove("/srv/" + r.URL.Query().Get("to")) // finding: CWE-22
}

func prompt() {
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	exec.Command("sh", "-c", line).Run() // finding: CWE-78
}
