require 'sinatra'
post '/login' do
  user = params['user']
  row = DB.execute("SELECT * FROM u WHERE n = '" + user + "'").first # finding: CWE-89
  DB.execute("SELECT * FROM u WHERE n = ?", [user])
  data = JSON.parse(request.body.read)
  out = %x(ls #{data['d']}) # finding: CWE-78
  File.open("up/#{params[:file][:filename]}", 'wb') { |f| f.write(1) } # finding: CWE-22
  Marshal.load(Base64.decode64(cookies[:c])) # finding: CWE-502
  Net::HTTP.get(URI(params[:u])) # finding: CWE-918
  erb :index
end
name = gets.chomp
system "echo #{name}" # finding: CWE-78
system("ls -l")
conn.exec_params("SELECT * FROM u WHERE n = $1", [name])
class A < ApplicationRecord
  scope :named, ->(n) { where("name LIKE '%#{n}%'") } # finding: CWE-89
  def self.token
    (0...8).map { (65 + rand(26)).chr }.join # finding: CWE-330
  end
  def show
    @u = User.find(params[:id])
    redirect_to @u
    redirect_to user_path(params[:id])
    render json: @u
    User.order(params[:sort]) # finding: CWE-89
    User.find_by(email: params[:e])
    puts "Select from #{params[:e]}"
    c = OpenSSL::Cipher::AES.new(128, :ECB) # finding: CWE-327
    c.key = "0123456789abcdef" # finding: CWE-798
  end
end

def download
  send_file Rails.root.join("files", params[:name]) # finding: CWE-22
end
