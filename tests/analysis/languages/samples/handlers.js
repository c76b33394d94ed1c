import express from 'express';
import * as cp from 'child_process';
import { promises as fs, readFileSync } from 'fs';
import mysql from 'mysql2/promise';
import _ from 'lodash';
const app = express();
http.createServer((request, response) => {
  const parsed = url.parse(request.url, true);
  const file = '.' + parsed.pathname;
  fs.readFile(file, (err, data) => { response.end(data); }); // finding: CWE-22
  response.writeHead(302, { Location: parsed.query.next }); // finding: CWE-601
  response.end(`Hello ${parsed.query.name}`); // finding: CWE-79
  let body = '';
  request.on('data', chunk => { body += chunk; });
  request.on('end', () => { eval(JSON.parse(body).code); }); // finding: CWE-94
});
exports.login = async (req, res) => {
  try {
    const { username, password } = req.body;
    const [rows] = await pool.execute("SELECT * FROM u WHERE n = '" + username + "'"); // finding: CWE-89
    let sql = 'SELECT * FROM u WHERE 1=1';
    if (req.query.sort) sql += ` ORDER BY ${req.query.sort}`;
    db.all(sql, [], (e, r) => res.json(r)); // finding: CWE-89
    const fields = Object.keys(req.body).map(k => `${k} = ?`).join(', ');
    db.run(`UPDATE u SET ${fields} WHERE id = ?`, []); // finding: CWE-89
    const marks = req.body.ids.map(() => '?').join(',');
    db.all(`SELECT * FROM u WHERE id IN (${marks})`, req.body.ids);
    res.send(`Welcome ${rows[0].name}`);
    if (password === 'admin123') res.send('ok'); // finding: CWE-798
    const child = cp.spawn('sh', ['-c', `ls ${req.query.d}`]); // finding: CWE-78
    res.render('page', { username });
    res.json({ username });
    yaml.load(req.body.y);
    const safe = req.query.f.replace(/[^a-z0-9]/gi, '');
    readFileSync('/data/' + safe);
    const allowed = ['a', 'b'];
    if (!allowed.includes(req.query.t)) return res.status(400).send('bad');
    db.all(`SELECT * FROM ${req.query.t}`);
    await db.query('INSERT INTO u (name, password) VALUES (?, ?)', [username, password]); // finding: CWE-312
  } catch (err) {
    res.status(500).send(err.stack); // finding: CWE-209
  }
};
function getFile(userPath) {
  return readFileSync(path.join('/var/www/uploads', userPath), 'utf8'); // finding: CWE-22
}
function lsDir(dir) { return cp.execSync(`ls -l ${dir}`).toString(); } // finding: CWE-78
function find(pattern, text) { return new RegExp(pattern).test(text); } // finding: CWE-1333
function getData(sub, p) { return fetch(`https://${sub}.example.com/${p}`); } // finding: CWE-918
fetch('/api').then(r => r.json()).then(items => {
  items.forEach(item => { list.innerHTML += `<li>${item.name}</li>`; }); // finding: CWE-79
});
let count = 0;
function show(total) { out.innerHTML = `<b>${count}</b> ${total.toFixed(2)}`; }
function gen(length) {
  const chars = 'abcdefghijklmnopqrstuvwxyz0123456789';
  let password = '';
  for (let i = 0; i < length; i++) password += chars.charAt(Math.floor(Math.random() * chars.length)); // finding: CWE-330
  return password;
}
const key = 'my-very-long-encryption-key-here';
function enc(t) { const c = crypto.createCipheriv('aes-256-cbc', Buffer.from(key), iv); } // finding: CWE-798
app.use(session({ secret: 'keyboard cat', cookie: { secure: false } })); // finding: CWE-798, CWE-614
fastify.get('/x', async (request, reply) => { reply.type('text/html').send('<p>' + request.query.q); }); // finding: CWE-79
app.post('/u', upload.single('f'), (req, res) => { fs.writeFile(`./up/${req.file.originalname}`, req.file.buffer); }); // finding: CWE-22
function setPath(obj, path, value) {
  const keys = path.split('.'); let cur = obj;
  for (let i = 0; i < keys.length - 1; i++) { cur = cur[keys[i]]; }
  cur[keys[keys.length - 1]] = value; // finding: CWE-915
}
app.post("/tidy", (req, res) => {
  req.body.files.forEach(({ name }) => fs.unlinkSync("uploads/" + name)); // finding: CWE-22
  const query = new URLSearchParams(req.url);
  if (!/^\d+$/.test(query.get("id"))) return;
  fs.unlinkSync("uploads/" + query.get("id"));
  fs.unlinkSync("uploads/" + query.get("name")); // finding: CWE-22
});
