void prepare(void) {
    mkdir("/var/shared", 0777); // finding: CWE-732
    mkdir("/var/own", 0700);
    keep(fopen("server.key", "w")); // finding: CWE-732
    keep(fopen("notes.txt", "w"));
}

int reopen(const char *path) {
    if (access(path, W_OK) != 0) return -1;
    return open(path, O_WRONLY); // finding: CWE-367
}

int admits(const char *typed) {
    puts("Checking the password");
    if (strcmp(typed, "cancel") == 0) return 0;
    return strcmp(typed, "sesame42") == 0; // finding: CWE-798
}

void run_typed_line(void) {
    char line[100], word[100];
    if (fgets(line, sizeof line, stdin) == NULL) return;
    system(line); // finding: CWE-78
    if (sscanf(line, "%99s", word) != 1) return;
    system(word); // finding: CWE-78
}
