var app = WebApplication.Create();
app.MapGet("/f", (string name) => File.ReadAllText("files/" + name)); // finding: CWE-22
namespace N {
public partial class Login : System.Web.UI.Page {
  private const string Conn = "Server=a;Database=b;User Id=sa;Password=Secret1;"; // finding: CWE-798
  private static readonly byte[] Key = Encoding.UTF8.GetBytes("0123456789abcdef");
  protected void Click(object sender, EventArgs e) {
    string q = "SELECT * FROM u WHERE n='" + txtUser.Text + "'";
    using (SqlCommand cmd = new SqlCommand(q, c)) { cmd.ExecuteReader(); } // finding: CWE-89
    Response.Write("Hi " + Request.QueryString["n"]); // finding: CWE-79
    Response.Redirect(Request["next"]); // finding: CWE-601
    Process p = new Process();
    p.StartInfo.FileName = "cmd.exe";
    p.StartInfo.Arguments = "/C " + Console.ReadLine(); // finding: CWE-78
    XmlDocument d = new XmlDocument(); d.XmlResolver = new XmlUrlResolver(); // finding: CWE-611
    Aes aes = Aes.Create(); aes.Key = Key; // finding: CWE-798
    int a = int.Parse(Console.ReadLine()); int b = a * 1000; // finding: CWE-190
    JsonConvert.DeserializeObject(s, new JsonSerializerSettings { TypeNameHandling = TypeNameHandling.All }); // finding: CWE-502
  }
  public User Get(string name) => db.Query<User>($"SELECT * FROM u WHERE n = '{name}'").First(); // finding: CWE-89
  public void Run(string host) { Process.Start("cmd.exe", $"/c ping {host}"); } // finding: CWE-78
  public void Open(string path) { Process.Start("notepad.exe"); }
  private static Random random = new Random();
  public static string GeneratePassword(int n) { return new string(Enumerable.Repeat(chars, n).Select(s => s[random.Next(s.Length)]).ToArray()); } // finding: CWE-330
}}

public enum Order { Up, Down }
public class Upload { public string Folder { get; set; } = ""; public int Size { get; set; } }
public class UploadsController : ControllerBase {
    [HttpPost] public void Save(IFormFile file, [FromForm] Upload form, Order order) {
        new FileStream(Path.Combine("up", file.FileName), FileMode.Create); // finding: CWE-22
        Directory.Delete(Path.Combine("up", form.Folder)); // finding: CWE-22
        new SqlCommand("SELECT * FROM f WHERE size = " + form.Size + " ORDER BY 1 " + order);
    }
}
